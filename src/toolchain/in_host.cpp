#include "toolchain/in_host.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <future>
#include <mutex>

#include "base/deep_stack.hpp"
#include "base/fork.hpp"
#include "base/neutral_thread.hpp"
#include "base/text.hpp"

namespace jitcast {
namespace {

/// One thread for all runs, as nvJitLink needs. It is still waiting when the process ends.
class LastingThread {
 public:
  /// `work` does not throw. If no thread can start, the caller does it.
  void run(const std::function<void()>& work) {
    const std::lock_guard turn(one_at_a_time_);
    has_started_ = has_started_ || start_on_deep_stack(serve_).has_value();
    if (!has_started_) return work();
    std::unique_lock lock(mutex_);
    work_ = &work;
    changed_.notify_all();
    changed_.wait(lock, [&] { return work_ == nullptr; });
  }

 private:
  std::mutex one_at_a_time_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
  bool has_started_ = false;
  std::function<void()> serve_ = [this] {
    for (std::unique_lock lock(mutex_);; changed_.notify_all()) {
      changed_.wait(lock, [&] { return work_ != nullptr; });
      (*work_)();
      work_ = nullptr;
    }
  };
};

PerProcess<LastingThread> lasting_thread;
std::atomic<bool> is_torn_down = false;
std::atomic<bool> has_restricted = false;

void refuse_if_unsafe(const worker::Order& order) {
  if (is_torn_down)
    throw Error(ErrorCode::System, "cannot be compiled: the program is exiting, and NVRTC has ended");
  if (order.tool != worker::Tool::Compiler) return;
  if (std::any_of(order.options.begin(), order.options.end(), [](const std::string& it) {
        return is_any(it, {"--restrict", "-restrict"});
      })) {
    has_restricted = true;
  } else if (has_restricted) {
    throw Error(ErrorCode::System,
                "cannot be compiled: no worker process can start, and in this one NVRTC would apply the "
                "--restrict of an earlier kernel");
  }
}

}  // namespace

worker::Outcome run_in_host(const worker::Order& order) {
  std::packaged_task<worker::Outcome()> task([&] {
    refuse_if_unsafe(order);
    const NeutralThread neutral;
    worker::Outcome outcome = worker::carry_out(order);
    // After each run, because any may have added a destructor of the tool's, and the latest handler runs
    // first.
    std::atexit([] { is_torn_down = true; });
    return outcome;
  });
  lasting_thread.get().run([&] { task(); });
  return task.get_future().get();
}

}  // namespace jitcast
