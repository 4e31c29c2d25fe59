#pragma once

#include <optional>
#include <vector>

#include "core/digest.hpp"
#include "mpi/channel.hpp"

namespace jitcast::mpi {

/// A communicator seen as nodes, each led by its lowest rank.
struct Topology {
  /// Collective. `toolkit` is the digest of this rank's ToolkitChoice. Throws Error.
  Topology(MPI_Comm comm, const Digest& toolkit, unsigned max_compiles_setting);

  Channel job;
  Channel node;
  std::optional<Channel> leaders;  ///< On a leader.
  std::vector<Digest> toolkits;    ///< On a leader: that of each rank of the node.
  unsigned max_compiles = 1;       ///< On a leader.
};

}  // namespace jitcast::mpi
