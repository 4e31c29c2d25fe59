#pragma once

#include "toolchain/build.hpp"

namespace jitcast::deterministic {

/// As jitcast::build, and then the pass if the unit asks for it.
JITCAST_PRIVATE ArtifactData build(const Unit& unit, Runs& runs);

}  // namespace jitcast::deterministic
