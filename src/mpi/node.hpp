#pragma once

#include "mpi/leader.hpp"

namespace jitcast::mpi {

/// Collective over the job. Merges the node's asks on their way up a tree to its leader, compiles what the
/// leader hands out, and passes the answers down again. Returns at least those for `asks`.
Answers ask_leader(Engine& engine, Topology& topology, Asks asks);

}  // namespace jitcast::mpi
