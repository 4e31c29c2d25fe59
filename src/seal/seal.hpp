#pragma once

#include <string>

#include "core/snapshot.hpp"
#include "core/unit.hpp"
#include "core/warning.hpp"
#include "seal/file_cache.hpp"
#include "seal/kept_inputs.hpp"
#include "seal/toolkit.hpp"

namespace jitcast {

/// Resolves every include of `snapshot`, so that the toolchain needs nothing but the unit. Throws Error.
Unit seal(const Snapshot& snapshot, const Toolkit& toolkit, FileView& files, KeptInputs& kept,
          Warnings& warnings);

}  // namespace jitcast
