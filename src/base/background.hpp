#pragma once

#include <future>
#include <memory>
#include <system_error>

#include "base/private.hpp"

namespace jitcast {

/// While the result lives, this thread does not end, whether by returning or by `exit`.
JITCAST_PRIVATE std::shared_ptr<void> hold_this_thread();

/// Runs `work` on a thread of its own or, if the process may start none, when the result is asked for.
///
/// `exit` unwinds no stack and C has no destructors, so nothing else would wait for it. It would then be cut
/// off, and leave its claims behind.
template <class Work>
auto run_in_background(Work work) {
  const auto shared = std::make_shared<Work>(std::move(work));
  try {
    return std::async(std::launch::async, [shared, hold = hold_this_thread()]() mutable {
      const std::shared_ptr<void> until_done = std::move(hold);
      return (*shared)();
    });
  } catch (const std::system_error&) {
    return std::async(std::launch::deferred, [shared] { return (*shared)(); });
  }
}

}  // namespace jitcast
