#pragma once

#include "core/artifact_data.hpp"
#include "core/unit.hpp"

namespace jitcast {

/// Runs NVRTC on `unit`, and fills in the image, names and log of `artifact`. Thread-safe.
/// Throws an Error that does not name the source: requests with different paths can share one unit.
void compile(const Unit& unit, ArtifactData& artifact);

}  // namespace jitcast
