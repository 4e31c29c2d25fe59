#include "mpi/build_threads.hpp"

#include <system_error>

namespace jitcast::mpi {

void BuildThreads::start(const Wanted& wanted) {
  const auto work = [this, wanted] {
    Finished finished{wanted.fingerprint, engine_.builder.build(*wanted.unit, rank_)};
    const std::lock_guard lock(mutex_);
    finished_.push_back(std::move(finished));
    ended_.notify_one();
  };
  try {
    running_[wanted.fingerprint] = std::async(std::launch::async, work);
  } catch (const std::system_error&) {
    work();  // This process may start no more threads.
  }
}

std::optional<Finished> BuildThreads::take() {
  std::unique_lock lock(mutex_);
  if (finished_.empty()) return std::nullopt;
  Finished finished = std::move(finished_.front());
  finished_.pop_front();
  lock.unlock();
  running_.erase(finished.fingerprint);
  return finished;
}

void BuildThreads::wait(Backoff::Duration longest) {
  std::unique_lock lock(mutex_);
  ended_.wait_for(lock, longest, [&] { return !finished_.empty(); });
}

}  // namespace jitcast::mpi
