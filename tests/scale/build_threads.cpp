// Replaces src/mpi/build_threads.cpp, because a real thread cannot wait in simulated time. A compile runs at
// once, and its result is held back for the seconds that its provenance gives.

#include "mpi/build_threads.hpp"

#include <algorithm>
#include <thread>

namespace jitcast::mpi {
namespace {

std::map<BuildThreads*, std::multimap<Clock::time_point, Finished>> under_way;

}  // namespace

void BuildThreads::start(const Wanted& wanted) {
  Finished finished{wanted.fingerprint, engine_.builder.build(*wanted.unit, rank_)};
  const ArtifactPtr& artifact = finished.built.artifact;
  const std::chrono::duration<double> length(artifact ? artifact->provenance.seconds : 0);
  under_way[this].emplace(Clock::now() + std::chrono::round<Clock::duration>(length), std::move(finished));
}

std::optional<Finished> BuildThreads::take() {
  const auto own = under_way.find(this);
  if (own == under_way.end() || own->second.begin()->first > Clock::now()) return std::nullopt;
  Finished finished = std::move(own->second.extract(own->second.begin()).mapped());
  if (own->second.empty()) under_way.erase(own);
  return finished;
}

void BuildThreads::wait(Backoff::Duration longest) {
  if (const auto own = under_way.find(this); own != under_way.end())
    longest = std::min(longest, own->second.begin()->first - Clock::now());
  std::this_thread::sleep_for(longest);
}

}  // namespace jitcast::mpi
