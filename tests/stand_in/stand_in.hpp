#pragma once

// What the stand-in driver offers to tests beyond <cuda.h>. Both are thread-safe and cannot fail.
extern "C" {

/// Why this thread's last failed driver call failed, or "". Valid until its next failure.
[[gnu::visibility("default")]] const char* stand_in_last_failure();

/// How many libraries are loaded and not yet unloaded.
[[gnu::visibility("default")]] int stand_in_loaded_libraries();
}
