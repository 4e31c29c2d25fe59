#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "archive/hdf5_layout.hpp"

namespace jitcast::upkeep {

/// Lets libhdf5 open a file of `file_size` bytes that starts with `front`, and checks that it finds
/// `datasets` where the user block has them. It gets no byte that has not passed a checksum, since it can
/// crash on those, and no file to lock. Not thread-safe. Throws BadFile, but never for damage, or
/// std::system_error if memory is short.
void check_with_hdf5(std::string_view front, std::uint64_t file_size, std::span<const Dataset> datasets);

}  // namespace jitcast::upkeep
