#pragma once

#include "core/artifact_data.hpp"
#include "core/unit.hpp"

namespace jitcast {

/// Runs nvJitLink on a unit whose inputs are all compiled, and fills in the image, names and log of
/// `artifact`. The mismatch of an input becomes its own. Thread-safe. Throws an Error that does not name the
/// source.
void link(const Unit& unit, ArtifactData& artifact);

/// Turns the whole program in `artifact`, which is PTX, into a cubin for the architecture of `unit`.
/// Likewise.
void assemble(const Unit& unit, const std::vector<std::string>& options, ArtifactData& artifact);

}  // namespace jitcast
