#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "seal/file_cache.hpp"
#include "unit/unit.hpp"

namespace jitcast {

/// Which toolkit a process wants. Choosing reads no file, so ranks can compare choices first.
struct ToolkitChoice {
  std::vector<std::string> folders;  ///< The first that holds NVRTC counts.
  std::string chosen_by;             ///< For messages.
  Environment environment;

  /// The default if `folder` is empty.
  static ToolkitChoice make(const std::filesystem::path& folder, std::string chosen_by);

  static auto fields(auto& self) { return std::tie(self.folders, self.chosen_by, self.environment); }
};

struct Toolkit {
  Compiler compiler;
  std::vector<std::string> include_dirs;
  std::string library_dir;
  std::string folder;
};

/// Identifies NVRTC without mapping it. Throws Error.
Toolkit find_toolkit(const ToolkitChoice& choice, FileView& files);
/// Likewise nvJitLink, which a toolkit may lack.
std::optional<Library> find_linker(const Toolkit& toolkit, FileView& files);

}  // namespace jitcast
