#pragma once

// What sealing adds for the deterministic mode.

#include "request/snapshot.hpp"
#include "seal/toolkit.hpp"
#include "unit/unit.hpp"

namespace jitcast {

/// Each source gets jitcast's atomics header, and line information for the places of its atomics.
Snapshot prepared_for_determinism(Snapshot snapshot);

/// Marks `unit`, which was sealed from `snapshot`, for the pass. Throws Error if the pass could not see all
/// of its code.
void add_determinism(Unit& unit, const Snapshot& snapshot, std::vector<std::string> assembler_options,
                     const Toolkit& toolkit, FileView& files);

}  // namespace jitcast
