#pragma once

#include <vector>

#include "mpi/topology.hpp"
#include "options/config_files.hpp"

namespace jitcast::mpi {

/// Collective over the job. This rank's configuration files. One on a network filesystem is read by one
/// leader, and any other by each. Only a rank that names other files than its leader does reads for itself.
std::vector<ConfigFile> read_config_files(Topology& topology);

}  // namespace jitcast::mpi
