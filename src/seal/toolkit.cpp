#include "seal/toolkit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "jitcast/error.hpp"

namespace jitcast {
namespace {

#ifdef __aarch64__
constexpr std::string_view Target = "targets/sbsa-linux";
constexpr std::string_view Multiarch = "lib/aarch64-linux-gnu";
#else
constexpr std::string_view Target = "targets/x86_64-linux";
constexpr std::string_view Multiarch = "lib/x86_64-linux-gnu";
#endif

std::optional<Library> find_library(const std::string& folder, const std::vector<std::string>& names,
                                    FileView& files) {
  for (const std::string& name : names) {
    const Located& found = files.locate(join_path(folder, name));
    if (!found.problem.empty()) throw Error(ErrorCode::Toolkit, found.problem);
    if (found.kind != NodeKind::File) continue;
    const ObservationPtr id = files.ask(Aspect::BuildId, found.path);
    if (id->kind == NodeKind::Unreadable) throw Error(ErrorCode::Toolkit, id->detail);
    if (id->detail.empty()) {
      throw Error(ErrorCode::Toolkit,
                  found.path + " has no ELF build ID, which is how jitcast tells compilers apart");
    }
    return Library{found.path, id->detail};
  }
  return std::nullopt;
}

/// Packages without development files lack the plain .so names.
std::optional<Compiler> find_compiler(const std::string& folder, FileView& files) {
  const auto nvrtc = find_library(folder, {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"}, files);
  if (!nvrtc) return std::nullopt;
  const int major = nvrtc->path.find("libnvrtc.so.12") == std::string::npos ? 13 : 12;
  std::vector<std::string> names{"libnvrtc-builtins.so"};
  for (int minor = 9; minor >= 0; --minor)
    names.push_back(fmt::format("libnvrtc-builtins.so.{}.{}", major, minor));
  const auto builtins = find_library(folder, names, files);
  if (!builtins) throw Error(ErrorCode::Toolkit, folder + " holds libnvrtc but not libnvrtc-builtins");
  return Compiler{*nvrtc, *builtins, {}};
}

std::vector<std::string> find_include_dirs(const std::string& root, FileView& files) {
  // In a conda environment, include/ holds every other package's headers and targets/ holds CUDA's.
  for (const std::string& folder : {fmt::format("{}/{}/include", root, Target), root + "/include"}) {
    if (files.locate(folder).kind == NodeKind::Folder) return {folder, folder + "/cccl"};
  }
  return {};
}

}  // namespace

ToolkitChoice ToolkitChoice::make(const std::filesystem::path& folder, std::string chosen_by) {
  const std::filesystem::path chosen = folder.empty() ? JITCAST_DEFAULT_TOOLKIT : folder;
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::absolute(chosen, ignored);
  ToolkitChoice choice{{whole.empty() ? "/" / chosen : whole}, std::move(chosen_by), compiler_environment()};
  if (folder.empty() && whole != "/usr/local/cuda") choice.folders.emplace_back("/usr/local/cuda");
  return choice;
}

std::optional<Library> find_linker(const Toolkit& toolkit, FileView& files) {
  return find_library(toolkit.library_dir, {"libnvJitLink.so", "libnvJitLink.so.13", "libnvJitLink.so.12"},
                      files);
}

Toolkit find_toolkit(const ToolkitChoice& choice, FileView& files) {
  for (const std::string& root : choice.folders) {
    for (const std::string_view libraries : {std::string_view("lib64"), std::string_view("lib"), Multiarch}) {
      std::optional<Compiler> compiler = find_compiler(join_path(root, libraries), files);
      if (!compiler) continue;
      compiler->environment = choice.environment;
      return {std::move(*compiler), find_include_dirs(root, files), join_path(root, libraries), root};
    }
  }
  throw Error(
      ErrorCode::Toolkit,
      fmt::format("no CUDA toolkit: libnvrtc.so is not in lib64/ or lib/ of {} (chosen by {}); load a CUDA "
                  "module, or set JITCAST_TOOLKIT to the toolkit's folder",
                  fmt::join(choice.folders, " or "), choice.chosen_by));
}

}  // namespace jitcast
