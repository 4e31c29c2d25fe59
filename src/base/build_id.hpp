#pragma once

#include <string>

namespace jitcast {

/// The build ID of a 64-bit ELF file, without mapping it. Empty if there is none. Throws std::system_error.
std::string read_build_id(const std::string& path);

}  // namespace jitcast
