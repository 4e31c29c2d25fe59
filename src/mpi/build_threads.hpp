#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <optional>

#include "cache/engine.hpp"
#include "mpi/channel.hpp"

namespace jitcast::mpi {

struct Finished {
  Fingerprint fingerprint;
  Answer built;

  static auto fields(auto& self) { return std::tie(self.fingerprint, self.built); }
};

/// One rank's compiles. They run on threads of their own, so that the caller's stays free for MPI.
class BuildThreads {
 public:
  /// `rank` is this one's in the job.
  BuildThreads(Engine& engine, int rank) : engine_(engine), rank_(rank) {}

  void start(const Wanted& wanted);
  std::optional<Finished> take();
  /// Sleeps, but wakes when a compile ends.
  void wait(Backoff::Duration longest);

 private:
  Engine& engine_;
  int rank_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::deque<Finished> finished_;
  std::map<Fingerprint, std::future<void>> running_;  ///< Last, so that its threads end before the rest goes.
};

}  // namespace jitcast::mpi
