#pragma once

#include <algorithm>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/clock.hpp"

namespace jitcast {

/// Calls `step` for each index below `count`, on the caller's thread and up to `threads` - 1 others. A step
/// that returns a time is repeated after it, and after every index has had its first.
template <class Step>
void run_steps(std::size_t count, std::size_t threads, Step step) {
  std::mutex mutex;
  std::multimap<Clock::time_point, std::size_t> due;
  for (std::size_t index = 0; index < count; ++index) due.emplace(Clock::time_point(), index);
  const auto take_turns = [&] {
    for (std::unique_lock lock(mutex); !due.empty();) {
      const auto next = due.extract(due.begin());
      lock.unlock();
      std::this_thread::sleep_until(next.key());
      const std::optional<Clock::duration> again = step(next.mapped());
      lock.lock();
      if (again) due.emplace(Clock::now() + *again, next.mapped());
    }
  };
  std::vector<std::future<void>> helpers;
  // With both policies, a process that may start no thread does the work itself.
  while (helpers.size() + 1 < std::min(count, threads)) helpers.push_back(std::async(take_turns));
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace jitcast
