#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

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
/// kernel's architectures. Throws an Error that gives the line.
std::vector<ManifestKernel> parse_manifest(std::string text, const std::filesystem::path& path,
                                           const std::vector<std::string>& archs = {});

}  // namespace jitcast
