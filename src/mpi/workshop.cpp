#include "mpi/workshop.hpp"

#include <system_error>

namespace jitcast::mpi {

void Workshop::start(const Job& job) {
  const auto work = [this, job] {
    Finished finished{job.fingerprint, engine_.build(*job.unit, rank_)};
    const std::lock_guard lock(mutex_);
    finished_.push_back(std::move(finished));
    ended_.notify_one();
  };
  try {
    running_[job.fingerprint] = std::async(std::launch::async, work);
  } catch (const std::system_error&) {
    work();  // This process may start no more threads.
  }
}

std::optional<Finished> Workshop::take() {
  std::unique_lock lock(mutex_);
  if (finished_.empty()) return std::nullopt;
  Finished finished = std::move(finished_.front());
  finished_.pop_front();
  lock.unlock();
  running_.erase(finished.fingerprint);
  return finished;
}

void Workshop::wait(Backoff::Duration longest) {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, longest, [&] { return !finished_.empty(); });
}

}  // namespace jitcast::mpi
