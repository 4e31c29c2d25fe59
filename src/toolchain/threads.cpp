#include "toolchain/threads.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>

namespace jitcast {
namespace {

/// `work` must outlive the thread.
std::optional<pthread_t> start(const std::function<void()>& work) {
  constexpr std::size_t StackBytes = std::size_t{512} << 20U;
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_AS, &address_space);
  const auto run = [](void* context) -> void* {
    (*static_cast<const std::function<void()>*>(context))();
    return nullptr;
  };
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, std::min<std::size_t>(StackBytes, address_space.rlim_cur / 64));
  pthread_t thread{};
  const int failure = ::pthread_create(&thread, &attributes, run, const_cast<std::function<void()>*>(&work));
  ::pthread_attr_destroy(&attributes);
  return failure == 0 ? std::optional(thread) : std::nullopt;
}

struct LastingThread {
  pid_t process = ::getpid();
  std::mutex mutex;
  std::condition_variable changed;
  const std::function<void()>* work = nullptr;
  std::function<void()> serve = [this] {
    for (std::unique_lock lock(mutex);; changed.notify_all()) {
      changed.wait(lock, [&] { return work != nullptr; });
      (*work)();
      work = nullptr;
    }
  };
  bool started = false;
};

}  // namespace

void run_on_new_thread(const std::function<void()>& work) {
  const std::optional<pthread_t> thread = start(work);
  if (!thread) return work();
  ::pthread_join(*thread, nullptr);
}

void run_on_lasting_thread(const std::function<void()>& work) {
  static std::mutex one_at_a_time;
  static LastingThread* thread = nullptr;  // Never freed: it is waiting when the process ends.
  const std::lock_guard turn(one_at_a_time);
  // The child of a fork has none of its parent's threads.
  if (thread == nullptr || thread->process != ::getpid()) thread = new LastingThread;
  thread->started = thread->started || start(thread->serve).has_value();
  if (!thread->started) return work();
  std::unique_lock lock(thread->mutex);
  thread->work = &work;
  thread->changed.notify_all();
  thread->changed.wait(lock, [] { return thread->work == nullptr; });
}

}  // namespace jitcast
