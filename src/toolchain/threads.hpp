#pragma once

// The threads that the tools run on. Deep templates need a deep stack, and NVRTC's own remedy, setrlimit,
// changes the whole process and helps only its main thread.
//
// Both functions wait for `work`, which does not throw. If no thread can be started, the caller does it.

#include <functional>

namespace jitcast {

void run_on_new_thread(const std::function<void()>& work);

/// One at a time, always on the same thread, which lasts as long as the process.
void run_on_lasting_thread(const std::function<void()>& work);

}  // namespace jitcast
