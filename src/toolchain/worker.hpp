#pragma once

#include <stdexcept>
#include <string>

#include "toolchain/runner.hpp"
#include "toolchain/spawn.hpp"
#include "toolchain/timer.hpp"
#include "worker/order.hpp"

namespace jitcast {

/// The worker never began on the order. The message says why, if that is known.
struct NoWorker : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The host's end of one worker process, which ends with this object.
class Worker {
 public:
  /// Throws NoWorker.
  explicit Worker(const Environment& environment);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// On the CPUs that this thread may use. Throws NoWorker; or an Error if the worker dies or the time is up.
  worker::Outcome run(const worker::Order& order, Timer& timer, const Replier& replier);
  /// False once `run` has thrown.
  [[nodiscard]] bool is_sound() const { return is_sound_; }

 private:
  void wait(short event, Timer& timer);
  void hear_remarks();
  void wait_for_the_end();
  [[noreturn]] void explain_its_end(bool had_begun);

  WorkerSockets sockets_;
  std::string remarks_;  ///< The end of what it has printed during this order.
  bool has_ended_ = false;
  bool is_sound_ = true;
  bool is_new_ = true;
};

}  // namespace jitcast
