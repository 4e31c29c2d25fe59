#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cache/engine.hpp"
#include "mpi/dispatcher.hpp"
#include "mpi/parcel.hpp"
#include "mpi/topology.hpp"

namespace jitcast::mpi {

/// A leader's part in one batch.
class Leader {
 public:
  /// Collective over the leaders. Seals the node's asks and looks them up.
  Leader(Engine& engine, Topology& topology, Parcel<Asks> parcel);
  Leader(const Leader&) = delete;
  Leader& operator=(const Leader&) = delete;
  ~Leader();

  /// The misses that this node is to compile, the largest first. The caller must then bring their answers.
  std::vector<Wanted> hand_over();
  /// Collective over the leaders. An answer for each ask.
  Parcel<Answers> finish(const Made& made);

 private:
  class Search;

  Engine& engine_;
  Topology& topology_;
  Asks asks_;
  KeySet forgotten_;
  std::vector<Sealed> sealed_;  ///< In the order of `asks_`.
  Warnings warnings_;
  Progress progress_;
  std::optional<Stages> stages_;
  std::unique_ptr<Search> compiles_;
};

}  // namespace jitcast::mpi
