#pragma once

#include <vector>

#include "archive/archive.hpp"
#include "archive/upkeep/walk.hpp"

namespace jitcast::upkeep {

struct Staged {
  std::size_t kernels = 0;  ///< Those of the wanted that can be read from the archive.
  std::vector<Finding> findings;
};

/// Merges all of a node-local archive into one pack, and checks that `wanted` are in it.
Staged finish_staging(const Archive& archive, const std::vector<Fingerprint>& wanted);

}  // namespace jitcast::upkeep
