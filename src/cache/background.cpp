#include "cache/background.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <set>

namespace jitcast {
namespace {

/// glibc has gettid only since 2.30.
long thread_id() { return ::syscall(SYS_gettid); }

struct Holds {
  std::mutex mutex;
  std::condition_variable released;
  std::multiset<long> threads;  ///< By the kernel's ID, so that the child of a fork is not held.
};

/// Never destroyed, because it is for the program's end.
Holds& holds() {
  static Holds& all = *new Holds;
  return all;
}

/// `exit` destroys the calling thread's objects before it runs any other handler.
struct WaitsForHolds {
  long thread = 0;  ///< That of the last hold.

  ~WaitsForHolds() {
    if (thread != thread_id()) return;
    std::unique_lock lock(holds().mutex);
    holds().released.wait(lock, [&] { return !holds().threads.contains(thread); });
  }
};

}  // namespace

std::shared_ptr<void> hold_this_thread() {
  thread_local WaitsForHolds at_the_end;
  at_the_end.thread = thread_id();
  std::unique_lock lock(holds().mutex);
  const auto entry = holds().threads.insert(at_the_end.thread);
  lock.unlock();
  return {nullptr, [entry](void*) {
            const std::lock_guard again(holds().mutex);
            holds().threads.erase(entry);
            holds().released.notify_all();
          }};
}

}  // namespace jitcast
