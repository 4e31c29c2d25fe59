#include "base/fork.hpp"

#include <pthread.h>

namespace jitcast {
namespace {

std::atomic<unsigned> depth = 0;
[[maybe_unused]] const int Registered = ::pthread_atfork(nullptr, nullptr, [] { ++depth; });

}  // namespace

unsigned fork_depth() { return depth.load(std::memory_order_relaxed); }

}  // namespace jitcast
