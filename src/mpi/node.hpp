#pragma once

#include <future>
#include <map>
#include <optional>
#include <vector>

#include "mpi/leader.hpp"

namespace jitcast::mpi {

/// Collective over a node. Gives each rank the bytes that its leader has.
void pass_down(Channel& node, Tag tag, std::string& bytes);

/// One rank's part in one batch. Each method is collective over the job. Between `start_compiles` and
/// `finish` no message is under way, so other collectives may come in between.
class Round {
 public:
  /// Merges the node's asks on their way up a tree to its leader, which looks them up.
  /// `keys` are those of `asks`, and of the leader's asks that this rank wants too.
  Round(Engine& engine, Topology& topology, std::vector<Digest> keys, Asks asks);

  /// Optional. Deals all misses but the links out at once, to threads that need no MPI.
  void start_compiles();
  /// Compiles what the leader hands out, and passes the answers down. Returns at least those for `keys`.
  Answers finish();

 private:
  Made gather_made();
  void hand_down(const Parcel<Answers>& down);

  Engine& engine_;
  Topology& topology_;
  std::map<int, std::vector<Digest>> asked_by_;  ///< Each child in the tree.
  std::optional<Leader> leader_;
  bool has_started_ = false;
  std::future<Made> made_;
};

}  // namespace jitcast::mpi
