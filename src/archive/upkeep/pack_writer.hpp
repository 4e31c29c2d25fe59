#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "archive/folder.hpp"
#include "archive/pack.hpp"

namespace jitcast::upkeep {

/// Streams entries into a new pack, and holds only the index. Everything throws std::system_error.
class PackWriter {
 public:
  explicit PackWriter(const Folder& folder);

  /// Each fingerprint once, in any order.
  void add(const Fingerprint& fingerprint, std::string_view entry, std::uint64_t stored);
  /// When this returns, the pack would survive a power cut.
  void publish();

  [[nodiscard]] const std::string& path() const { return output_.path(); }
  /// Whether some who may read a file of this mode may not read the pack.
  [[nodiscard]] bool hides_from(mode_t mode) const;

 private:
  Extent append(std::string_view bytes);
  void flush();

  const Folder& folder_;
  NewFile output_;
  std::vector<IndexRow> rows_;
  std::uint64_t start_;
  std::uint64_t written_;
  std::string buffer_;
};

}  // namespace jitcast::upkeep
