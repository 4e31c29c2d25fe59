#pragma once

#include <filesystem>

#include "base/file.hpp"

namespace jitcast {

/// A new name for a temporary folder. Whatever is made there goes at the end of the scope.
struct TemporaryFolder {
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path = std::filesystem::temp_directory_path() / ("jitcast-bench-" + nonce());
};

}  // namespace jitcast
