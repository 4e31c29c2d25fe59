#include "mpi/dispatcher.hpp"

#include <algorithm>

#include "base/encoding.hpp"

namespace jitcast::mpi {

std::size_t choose_owner(const std::vector<Digest>& toolkits, const std::vector<unsigned>& running,
                         const Digest& toolkit) {
  std::size_t best = 0;
  for (std::size_t rank = 1; rank < toolkits.size(); ++rank) {
    if (toolkits[rank] == toolkit && (toolkits[best] != toolkit || running[rank] < running[best]))
      best = rank;
  }
  return best;
}

std::map<int, RankBatch> plan_shares(const std::vector<Digest>& toolkits, unsigned limit,
                                     const std::vector<Wanted>& units) {
  constexpr std::size_t EmptyUnit = 200'000;  // A compile of nothing takes as long as this many bytes of CUB.
  std::map<int, RankBatch> shares;
  std::vector<unsigned> threads(toolkits.size());
  std::multimap<std::size_t, std::size_t> rank_by_load;  // An entry for each thread.
  for (const Wanted& unit : units) {
    auto idlest = std::find_if(rank_by_load.begin(), rank_by_load.end(),
                               [&](const auto& it) { return toolkits[it.second] == unit.toolkit; });
    if (idlest == rank_by_load.end() || rank_by_load.size() < limit) {
      idlest = rank_by_load.emplace(0, choose_owner(toolkits, threads, unit.toolkit));
      ++threads[idlest->second];
    }
    const auto [load, rank] = *idlest;
    rank_by_load.erase(idlest);
    rank_by_load.emplace(load + EmptyUnit + unit.unit->size(), rank);
    RankBatch& share = shares[static_cast<int>(rank)];
    share.units.push_back(unit);
    share.threads = threads[rank];
  }
  return shares;
}

Dispatcher::Dispatcher(Engine& engine, Topology& topology)
    : topology_(topology), threads_(engine, topology.job.rank()), running_(topology.toolkits.size()) {}

void Dispatcher::start(const Wanted& wanted) {
  const std::size_t owner = choose_owner(topology_.toolkits, running_, wanted.toolkit);
  ++running_[owner];
  ++total_running_;
  if (owner == 0) {
    threads_.start(wanted);
  } else {
    topology_.node.send(static_cast<int>(owner), Tag::Start, encode(wanted));
  }
}

std::optional<Finished> Dispatcher::poll() {
  std::optional<Finished> finished = threads_.take();
  std::size_t owner = 0;
  if (!finished && total_running_ > running_[0]) {
    if (const std::optional<Message> message = topology_.node.try_receive(MPI_ANY_SOURCE, Tag::Done)) {
      finished = decode<Finished>(message->bytes);
      owner = static_cast<std::size_t>(message->source);
    }
  }
  if (finished) {
    --running_[owner];
    --total_running_;
  }
  return finished;
}

}  // namespace jitcast::mpi
