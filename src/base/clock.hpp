#pragma once

#include <chrono>

namespace jitcast {

/// For waits. It is only ever compared with itself, so the clocks of two hosts need not agree.
using Clock = std::chrono::steady_clock;

}  // namespace jitcast
