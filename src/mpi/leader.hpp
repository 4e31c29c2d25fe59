#pragma once

#include <map>

#include "cache/engine.hpp"
#include "mpi/ask.hpp"
#include "mpi/topology.hpp"

namespace jitcast::mpi {

using Answers = std::map<Digest, Answer>;

/// Collective over the node leaders, while the other ranks take jobs. Answers each ask of this node.
Answers lead(Engine& engine, Topology& topology, const Asks& asks);

}  // namespace jitcast::mpi
