#pragma once

#include <vector>

#include "archive/archive.hpp"
#include "archive/upkeep/walk.hpp"

namespace jitcast::upkeep {

/// Packs after a run that needed `kernels`, if there are many small files, the user may write, and nobody
/// else is at it. Hides no kernel from other users. Lists no loose folder if all of `kernels` are packed.
std::vector<Finding> pack_if_due(const Archive& archive, const std::vector<Fingerprint>& kernels);

}  // namespace jitcast::upkeep
