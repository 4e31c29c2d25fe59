#pragma once

// Threads with a stack of 512 MiB, for deep templates and long chains of calls.

#include <pthread.h>

#include <functional>
#include <optional>

namespace jitcast {

/// Whether `ulimit -v` or `-d` is so low that such a stack would take room which the work may need.
bool memory_is_tight();

/// Empty if memory is tight, or if no thread can start. `work` does not throw, and must outlive the thread.
std::optional<pthread_t> start_on_deep_stack(const std::function<void()>& work);

/// Waits for `work`. Where the above gives no thread, the caller's does it.
void run_on_deep_stack(const std::function<void()>& work);

}  // namespace jitcast
