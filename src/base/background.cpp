#include "base/background.hpp"

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "base/fork.hpp"

namespace jitcast {
namespace {

struct Holds {
  std::mutex mutex;
  std::condition_variable released;
  std::multiset<std::thread::id> threads;
};

PerProcess<Holds> holds_of_process;

/// `exit` destroys the calling thread's objects before it runs any other handler.
struct WaitsForHolds {
  ~WaitsForHolds() {
    Holds& holds = holds_of_process.get();
    std::unique_lock lock(holds.mutex);
    holds.released.wait(lock, [&] { return !holds.threads.contains(std::this_thread::get_id()); });
  }
};

}  // namespace

std::shared_ptr<void> hold_this_thread() {
  thread_local const WaitsForHolds at_the_end;
  Holds& holds = holds_of_process.get();
  std::unique_lock lock(holds.mutex);
  const auto entry = holds.threads.insert(std::this_thread::get_id());
  lock.unlock();
  return {nullptr, [&holds, entry](void*) {
            const std::lock_guard again(holds.mutex);
            holds.threads.erase(entry);
            holds.released.notify_all();
          }};
}

}  // namespace jitcast
