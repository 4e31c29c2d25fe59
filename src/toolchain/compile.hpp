#pragma once

#include "core/artifact_data.hpp"
#include "core/unit.hpp"
#include "worker/order.hpp"

namespace jitcast {

/// The run of NVRTC that compiles `unit`.
worker::Order compile_order(const Unit& unit);

/// Fills in the image, names, log and mismatch of `artifact`. Throws an Error that does not name the source:
/// requests with different paths can share one unit.
void take_compiled(const Unit& unit, worker::Outcome outcome, ArtifactData& artifact);

}  // namespace jitcast
