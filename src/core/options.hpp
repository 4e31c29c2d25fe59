#pragma once

// The arguments of a request, checked and taken apart. Each function throws Error for a wrong one.

#include <filesystem>
#include <string>
#include <string_view>

#include "core/request_data.hpp"

namespace jitcast {

/// `path` against `folder`, or against the working directory if that is empty. Touches no file, and keeps
/// "..": behind a symlink only the filesystem knows where that leads.
std::string absolute_path(const std::filesystem::path& path, const std::filesystem::path& folder = {});

std::string checked_arch(std::string_view architecture);
Define checked_define(std::string_view macro, std::string_view value);

/// Takes in one word of NVRTC's command line. Nothing that names a file is left for NVRTC to open.
void apply_option(RequestData& request, std::string_view word, const std::filesystem::path& folder);

}  // namespace jitcast
