#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "core/stack.hpp"
#include "jitcast/request.hpp"

namespace jitcast {

/// One request of a manifest: a [[kernel]] for one architecture and one point of its sweep.
struct ManifestKernel {
  Request request;
  std::map<std::string, std::string> sweep;
};

inline constexpr std::size_t MaxManifestKernels = 100'000;

/// Throws Error.
std::string read_manifest(const std::filesystem::path& path);

/// `path` anchors relative paths and names the file in messages. `archs`, if not empty, replaces every
/// architecture in it. Throws an Error that gives the line.
std::vector<ManifestKernel> parse_manifest(std::string text, const std::filesystem::path& path,
                                           const std::vector<std::string>& archs = {});

/// What a manifest defines for its kernels to use.
struct ManifestNames {
  Targets targets;
  std::map<std::string, Fragment> fragments;
};

/// As `parse_manifest`, but it need have no kernel.
ManifestNames parse_manifest_names(std::string text, const std::filesystem::path& path);

}  // namespace jitcast
