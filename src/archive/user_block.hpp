#pragma once

// The first bytes of an entry or a pack, which HDF5 leaves alone. docs/archive-format.md specifies them.

#include <cstdint>
#include <string>
#include <string_view>

#include "archive/format.hpp"

namespace jitcast {

inline constexpr std::size_t UserBlockSize = 512;

enum class FileKind : std::uint32_t { Entry, Pack };

std::string make_user_block(FileKind kind, std::string_view fields);

/// The fields of the user block that `bytes` start with. Throws BadFile.
std::string_view checked_fields(FileKind kind, std::string_view bytes);

}  // namespace jitcast
