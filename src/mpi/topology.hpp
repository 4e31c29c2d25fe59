#pragma once

#include <optional>
#include <vector>

#include "base/digest.hpp"
#include "mpi/channel.hpp"

namespace jitcast::mpi {

/// A communicator seen as nodes, each led by its lowest rank.
struct Topology {
  /// Collective. Throws Error.
  explicit Topology(MPI_Comm comm);
  /// Collective. Fills in the last three members. `toolkit` is the digest of this rank's ToolkitChoice.
  void introduce(const Digest& toolkit, unsigned max_compiles_setting, bool observes);

  Channel job;
  Channel node;
  std::optional<Channel> leaders;  ///< On a leader.
  std::vector<Digest> toolkits;    ///< On a leader: that of each rank of the node.
  bool is_observed = false;        ///< On a leader: whether rank 0 wants to know what the job was served.
  unsigned max_compiles = 1;       ///< On a leader.
};

}  // namespace jitcast::mpi
