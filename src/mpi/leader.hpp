#pragma once

#include "cache/engine.hpp"
#include "mpi/ask.hpp"
#include "mpi/topology.hpp"

namespace jitcast::mpi {

/// Collective over the node leaders, while the other ranks take jobs. Answers each ask of this node.
Parcel<Answers> lead(Engine& engine, Topology& topology, const Parcel<Asks>& parcel);

}  // namespace jitcast::mpi
