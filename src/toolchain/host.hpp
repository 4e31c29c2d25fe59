#pragma once

// NVRTC and nvJitLink run inside the host's process, and its state would reach them.

#include <cfenv>
#include <clocale>

namespace jitcast {

/// Around one run of a tool, on its thread.
///
/// Constants are folded with the thread's arithmetic. A host's rounding mode, or the flush-to-zero that
/// -Ofast sets, would change the code and not the fingerprint, and its traps would fire inside the compiler.
/// So this sets the default floating-point environment, and the C locale likewise.
class ToolRun {
 public:
  /// Throws Error if `exit` has begun to tear the tools down.
  ToolRun();
  ToolRun(const ToolRun&) = delete;
  ToolRun& operator=(const ToolRun&) = delete;
  ~ToolRun();

 private:
  std::fenv_t arithmetic_{};
  locale_t locale_{};
};

}  // namespace jitcast
