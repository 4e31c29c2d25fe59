#pragma once

#include <cstdint>

#include "archive/upkeep/walk.hpp"

namespace jitcast::upkeep {

struct Verified {
  std::uint64_t files = 0;    ///< That were read to the end.
  std::uint64_t kernels = 0;  ///< That have a sound copy.
};

/// Checks every byte of every entry and pack, and then lets HDF5 read them. With `repair`, a damaged file
/// goes, once its sound artifacts are in a new pack. A file that cannot be read, or is newer, stays.
Verified verify(Walk& walk, bool repair = false);

}  // namespace jitcast::upkeep
