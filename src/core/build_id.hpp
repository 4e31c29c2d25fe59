#pragma once

#include <string>
#include <string_view>

namespace jitcast {

/// The GNU build ID in an ELF note segment, in hexadecimal. Empty if there is none.
std::string build_id_in_notes(std::string_view notes);

/// The build ID of a 64-bit ELF file, without mapping it. Empty if there is none. Throws std::system_error.
std::string read_build_id(const std::string& path);

}  // namespace jitcast
