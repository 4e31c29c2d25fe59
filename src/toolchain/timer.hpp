#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "jitcast/error.hpp"

namespace jitcast {

/// Watches the time that the build of one kernel takes.
class Timer {
 public:
  /// A `timeout` of 0 is none. `on_slow` gets the rest of a sentence about the kernel, at most once.
  Timer(std::chrono::milliseconds timeout, std::optional<Clock::time_point> deadline,
        std::function<void(const std::string&)> on_slow);

  /// Throws Error when the time is up. Call it many times a second: a longer gap is taken for a suspended
  /// job, and counts only toward the deadline.
  void check();

  /// The Error for a deadline.
  static Error too_late() { return {ErrorCode::System, "was not ready by the deadline"}; }

 private:
  Clock::time_point checked_ = Clock::now();
  Clock::duration taken_{};
  std::chrono::milliseconds timeout_;
  std::optional<Clock::time_point> deadline_;
  std::function<void(const std::string&)> on_slow_;
};

}  // namespace jitcast
