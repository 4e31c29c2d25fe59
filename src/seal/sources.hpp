#pragma once

// From one piece to the unit that NVRTC compiles. Each `seal_` function throws Error.

#include <vector>

#include "request/snapshot.hpp"
#include "seal/context.hpp"
#include "unit/unit.hpp"

namespace jitcast {

/// Order matters only among the -D and -U of one macro. Sorting lets a manifest and a program agree.
std::vector<Define> sorted(std::vector<Define> defines);

/// With no source and no witness yet.
Unit unit_of(const Piece& piece, const Toolkit& toolkit);

Unit seal_source(const Piece& piece, const SealContext& context);

/// As LTO-IR, without the options that only the linker heeds, so that links which differ in those share it.
Unit seal_for_link(Piece piece, const SealContext& context);

/// As `seal_for_link`, and without the macros that it cannot be using.
Unit seal_fragment(const Piece& piece, const SealContext& context);

}  // namespace jitcast
