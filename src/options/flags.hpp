#pragma once

// The arguments of options, checked and taken apart. Each function throws Error for a wrong one.

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "options/layer.hpp"

namespace jitcast {

/// `path` against `folder`, or against the working directory if that is empty. Touches no file, and keeps
/// "..": behind a symlink only the filesystem knows where that leads.
std::string absolute_path(const std::filesystem::path& path, const std::filesystem::path& folder = {});

bool is_identifier(std::string_view text);
Define checked_define(std::string_view macro, std::string_view value);

/// `name` is that of a TypedOption.
void set_typed(Layer& layer, std::string_view name, std::string_view value);

/// Takes in one word of NVRTC's command line. Nothing that names a file is left for NVRTC to open.
void apply_word(Layer& layer, std::string_view word, const std::filesystem::path& folder);

/// Of a word that `apply_word` kept: its name, with no dashes and no value.
std::string_view name_of_word(std::string_view word);

/// nvJitLink's spelling of such a word, if it is for a stage that LTO leaves to the linker.
std::optional<std::string> linker_word(std::string_view word);

/// The macro that a -D or -U of NVRTC's is about. Empty for any other word.
std::string_view macro_of_word(std::string_view word);

/// Whether NVRTC's built-in header, which cannot be searched, or the toolkit's token pasting may look up a
/// macro of this name. Both keep to a few prefixes.
bool is_toolkits_macro(std::string_view name);

}  // namespace jitcast
