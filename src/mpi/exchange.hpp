#pragma once

#include <vector>

#include "cache/engine.hpp"
#include "mpi/topology.hpp"

namespace jitcast::mpi {

/// Collective over the leaders. From the units that each node wants, and has neither in memory nor in its own
/// archive, to their answers.
AnswersByFingerprint exchange(Engine& engine, Topology& topology, const std::vector<Wanted>& wanted,
                              Stage stage, Progress& progress, Warnings& warnings);

}  // namespace jitcast::mpi
