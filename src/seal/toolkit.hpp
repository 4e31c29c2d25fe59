#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/unit.hpp"
#include "seal/file_cache.hpp"

namespace jitcast {

/// Which toolkit a process wants. Choosing reads no file, so ranks can compare choices first.
struct ToolkitChoice {
  std::vector<std::string> folders;  ///< The first that holds NVRTC counts.
  std::string chosen_by;             ///< For messages.
  Environment environment;

  /// From `setting`, or from the environment if that is empty.
  static ToolkitChoice make(const std::filesystem::path& setting);

  static auto fields(auto& self) { return std::tie(self.folders, self.chosen_by, self.environment); }
};

struct Toolkit {
  Compiler compiler;
  std::vector<std::string> include_dirs;
};

/// Identifies NVRTC without mapping it. Throws Error.
Toolkit find_toolkit(const ToolkitChoice& choice, FileView& files);

}  // namespace jitcast
