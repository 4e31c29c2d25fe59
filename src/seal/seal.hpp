#pragma once

#include "base/warning.hpp"
#include "request/snapshot.hpp"
#include "seal/context.hpp"
#include "unit/unit.hpp"

namespace jitcast {

/// Finds all that the build of `snapshot` reads, so that the toolchain needs nothing but the unit. Throws
/// Error.
Unit seal(const Snapshot& snapshot, const SealContext& context, Warnings& warnings);

}  // namespace jitcast
