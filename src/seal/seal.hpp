#pragma once

#include <string>

#include "core/snapshot.hpp"
#include "core/unit.hpp"
#include "seal/file_cache.hpp"
#include "seal/kept_inputs.hpp"
#include "seal/toolkit.hpp"

namespace jitcast {

/// Resolves every include of `snapshot`, so that the toolchain needs nothing but the unit. If the link mode
/// falls back to source, `fallback` says why. Throws Error.
Unit seal(const Snapshot& snapshot, const ToolkitChoice& choice, FileView& files, KeptInputs& kept,
          std::string& fallback);

}  // namespace jitcast
