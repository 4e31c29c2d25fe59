#pragma once

#include <map>
#include <vector>

#include "cache/engine.hpp"
#include "mpi/topology.hpp"
#include "mpi/workshop.hpp"

namespace jitcast::mpi {

/// A unit that the node needs, and has neither in memory nor in its own archive.
struct Wanted {
  Job job;
  Digest toolkit;
};

/// Collective over the leaders. From the units that each node wants to their answers.
std::map<Fingerprint, Built> exchange(Engine& engine, Topology& topology, const std::vector<Wanted>& wanted,
                                      Warnings& warnings);

}  // namespace jitcast::mpi
