#pragma once

#include <vector>

#include "cache/engine.hpp"
#include "mpi/channel.hpp"
#include "mpi/parcel.hpp"

namespace jitcast::mpi {

/// Collective over the node leaders. Seals this node's asks, in their order. One leader reads a path on a
/// network filesystem and passes it on; each reads every other path for itself.
std::vector<Sealed> seal_together(Engine& engine, Channel& leaders, const std::vector<const Ask*>& asks);

}  // namespace jitcast::mpi
