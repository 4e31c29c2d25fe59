#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/snapshot.hpp"
#include "core/unit.hpp"
#include "seal/headers.hpp"
#include "seal/macros.hpp"
#include "seal/probes.hpp"
#include "seal/rewriter.hpp"
#include "seal/toolkit.hpp"

namespace jitcast {

/// Resolves every include of one translation unit. Each method throws Error.
class Sealer {
 public:
  /// `options` are those that NVRTC will get.
  Sealer(const OptionValues& options, const Toolkit& toolkit, FileView& files);

  /// The first is the unit's source. Returns the index of its header. `piece` must outlive the sealer.
  std::size_t add(const Piece& piece);
  /// The spellings of the headers that go before the source which `add` gave that index.
  std::vector<std::string> pre_includes(const Piece& piece, std::size_t source);
  /// Adds all that the sources include, at any remove.
  void follow_all();

  /// The texts of all that the source at `index` includes, at any remove, but for the toolkit's.
  [[nodiscard]] std::map<Digest, SourcePtr> reached_from(std::size_t index) const;
  /// The headers that __has_include finds, as they are spelled.
  [[nodiscard]] std::vector<std::string> probed() const { return {probed_.begin(), probed_.end()}; }
  Headers& headers() { return headers_; }
  Rewriter& rewriter() { return rewriter_; }

 private:
  struct MacroInclude {
    std::size_t header;
    const Include* directive;
    std::vector<Candidate> candidates;
  };

  void note(std::size_t includer, const Inclusion& inclusion);
  void follow(std::size_t index);
  std::vector<Candidate> candidates(const MacroInclude& site);
  void answer(std::size_t index, ProbingLine& line);

  Headers headers_;
  Rewriter rewriter_;
  std::vector<SourcePtr> predefined_;
  Macros macros_;
  std::vector<MacroInclude> by_macro_;
  std::multimap<std::size_t, std::size_t> includes_;  ///< Outside the toolkit.
  std::set<std::string> probed_;
  bool trigraphs_;
};

/// As #define and #undef lines.
std::string directives_of(const std::vector<Define>& defines);

}  // namespace jitcast
