#pragma once

#include <map>
#include <optional>
#include <vector>

#include "mpi/build_threads.hpp"
#include "mpi/topology.hpp"

namespace jitcast::mpi {

/// A leader's view of the compiles that run on the ranks of its node.
class Dispatcher {
 public:
  Dispatcher(Engine& engine, Topology& topology);

  /// On a rank that chose its toolkit: only that one has the same compiler and environment.
  void start(const Wanted& wanted);
  /// A compile that has ended, if any.
  std::optional<Finished> poll();
  [[nodiscard]] bool busy() const { return total_running_ > 0; }
  [[nodiscard]] unsigned free_slots() const { return topology_.max_compiles - total_running_; }
  void wait(Backoff::Duration longest) { threads_.wait(longest); }

 private:
  Topology& topology_;
  BuildThreads threads_;
  std::vector<unsigned> running_;  ///< On each rank of the node.
  unsigned total_running_ = 0;
};

/// The rank that runs the fewest compiles among those with `toolkit`. The lowest wins a tie, because loading
/// NVRTC into one more process costs time and memory.
std::size_t choose_owner(const std::vector<Digest>& toolkits, const std::vector<unsigned>& running,
                         const Digest& toolkit);

/// What one rank compiles with no further word from its leader.
struct RankBatch {
  std::vector<Wanted> units;
  unsigned threads = 0;

  static auto fields(auto& self) { return std::tie(self.units, self.threads); }
};

/// By rank. Deals `units`, the largest first, to `limit` threads; to more only if a toolkit would have none.
std::map<int, RankBatch> plan_shares(const std::vector<Digest>& toolkits, unsigned limit,
                                     const std::vector<Wanted>& units);

}  // namespace jitcast::mpi
