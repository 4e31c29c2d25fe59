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

/// A compile that a leader hands to a rank of its node.
struct Job {
  Fingerprint fingerprint;
  std::shared_ptr<const Unit> unit;

  static auto fields(auto& self) { return std::tie(self.fingerprint, self.unit); }
};

struct Finished {
  Fingerprint fingerprint;
  Answer built;

  static auto fields(auto& self) { return std::tie(self.fingerprint, self.built); }
};

/// One rank's compiles. They run on threads of their own, so that the caller's stays free for MPI.
class Workshop {
 public:
  /// `rank` is this one's in the job.
  Workshop(Engine& engine, int rank) : engine_(engine), rank_(rank) {}

  void start(const Job& job);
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
