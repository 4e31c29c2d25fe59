#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/snapshot.hpp"
#include "seal/file_cache.hpp"
#include "seal/scan.hpp"

namespace jitcast {

/// Where a search for a header starts.
struct SearchStart {
  std::string name;          ///< What diagnostics call the includer. Empty for --pre-include.
  std::string folder;        ///< Where its siblings are: by the path as spelled, not where a symlink points.
  bool in_memory = false;    ///< Its siblings are the request's headers, by `name`.
  std::size_t next_dir = 0;  ///< Where #include_next goes on.
  std::size_t search_path = 0;  ///< Which of the unit's. Fragments in one source may each have their own.
};

/// The source or a header, as one way of reaching it shows it.
struct Header : SearchStart {
  SourcePtr source;
  std::uint64_t inode = 0;
  bool in_toolkit = false;
};

/// A header's place in Headers, or why there is none.
struct Inclusion {
  std::optional<std::size_t> header;
  std::string problem;

  bool operator==(const Inclusion&) const = default;
};

/// The files of a unit, found as NVRTC would find them on disk. The source comes first.
class Headers {
 public:
  /// With `full_names`, diagnostics and debug information get absolute paths, and so does the fingerprint.
  Headers(const std::vector<std::string>& toolkit_dirs, bool full_names, FileView& files);

  /// Returns its index. `piece` must outlive this object. Throws Error if it cannot be read.
  std::size_t add_source(const Piece& piece);
  /// A source with no text, for a Rewriter to fill.
  void add_blank(const std::string& name);
  [[nodiscard]] const std::vector<std::string>& may_include(const SearchStart& from) const {
    return search_paths_[from.search_path].piece->may_include;
  }

  [[nodiscard]] std::size_t size() const { return headers_.size(); }
  /// References stay valid as headers are added.
  const Header& operator[](std::size_t index) const { return headers_[index]; }

  /// Adds the header if it is new.
  Inclusion include(const HeaderName& name, const SearchStart& from, bool next);
  /// Throws Error if the filesystem will not say.
  bool exists(const HeaderName& name, const SearchStart& from, bool next);

 private:
  /// Exactly one of `text` and `file` is set.
  struct Match {
    TextPtr text;
    const Located* file = nullptr;
    std::string path;  ///< As spelled; or the name of `text`.
    bool is_sibling = false;
    std::size_t next_dir = 0;
  };

  struct SearchPath {
    const Piece* piece;  ///< The first that has it.
    Digest key;
    std::vector<std::string> dirs;
    std::unordered_map<std::string, std::size_t> known{};
    /// Most includes are an angled name that was resolved before.
    std::unordered_map<std::string, Inclusion> angled{};
  };

  std::size_t search_path_of(const Piece& piece);
  std::optional<Match> search(const HeaderName& name, const SearchStart& from, bool next);
  std::optional<Match> search_memory(const HeaderName& name, const SearchStart& from) const;
  Inclusion add(const Match& match, const HeaderName& name, const SearchStart& from);
  std::size_t remember(std::string key, Header header);

  FileView& files_;
  bool full_names_;
  std::vector<std::string> toolkit_search_dirs_;
  std::vector<std::string> toolkit_dirs_;
  std::vector<SearchPath> search_paths_;
  std::deque<Header> headers_;
};

}  // namespace jitcast
