#pragma once

#include <sched.h>

#include <algorithm>
#include <thread>

namespace jitcast {

/// The CPUs that this thread may run on.
inline cpu_set_t allowed_cpus() {
  cpu_set_t cpus{};
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  return cpus;
}

/// Settings::max_compiles with its default filled in.
inline unsigned compile_limit(unsigned setting, const cpu_set_t& cpus) {
  constexpr unsigned DefaultMost = 16;
  const auto count = static_cast<unsigned>(CPU_COUNT(&cpus));
  if (setting > 0) return setting;
  // The set is empty on a machine with more CPUs than it can hold.
  return std::clamp(count > 0 ? count : std::thread::hardware_concurrency(), 1U, DefaultMost);
}

}  // namespace jitcast
