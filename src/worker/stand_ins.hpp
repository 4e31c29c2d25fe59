#pragma once

// The made-up paths under which NVRTC meets its headers. From each path that it opens, one can tell what it
// is looking for, and from which file. docs/architecture.md has an example.
//
//   /dev/null/a/NAME        the first include folder: a search for <NAME>
//   /dev/null/2/NAME        the folder of slot 2: an #include_next from slot 1
//   /dev/null/2/@7/7@.h     the file 7, whose slot is 2
//   /dev/null/2/@7/NAME     a search for "NAME" from that file
//   FOLDER/././NAME         the same from the source
//
// Nothing can exist below /dev/null, so a call that is not watched finds nothing there.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "unit/question.hpp"

namespace jitcast::worker {

inline constexpr std::string_view StandInRoot = "/dev/null/";
inline constexpr std::string_view StandInEnding = "@.h";

/// The -I options for files whose slots are below `slots`.
std::vector<std::string> include_options(std::uint32_t slots);
/// What finds a file on those folders.
std::string spelling_of(std::uint32_t file);
/// NVRTC's name for a source. It means the same file, but NVRTC does not take an #include of that name for
/// it.
std::string stand_in_for(std::string_view source);

/// A path, taken apart.
struct StandIn {
  std::uint32_t folder = 0;     ///< 0 for the first include folder, and else one more than its slot.
  std::uint32_t file = NoFile;  ///< The one that this is, or is beside.
  std::string_view spelling;    ///< Empty for the file itself.

  /// Empty for a real path. `source` is from `stand_in_for`.
  static std::optional<StandIn> parse(std::string_view path, std::string_view source);
};

}  // namespace jitcast::worker
