#pragma once

#include "toolchain/toolchain.hpp"

namespace jitcast::deterministic {

/// For a unit that asks for the mode: builds it as PTX, runs the pass, and assembles the result.
ArtifactData build(const Unit& unit, Toolchain& toolchain, const Finder& finder, Timer& timer);

}  // namespace jitcast::deterministic
