#pragma once

#include <sched.h>

#include <string>

#include "base/private.hpp"

namespace jitcast {

/// The CPUs that this thread may run on.
inline cpu_set_t allowed_cpus() {
  cpu_set_t cpus{};
  ::sched_getaffinity(0, sizeof cpus, &cpus);
  return cpus;
}

/// How many compiles the memory limits and CPU quotas of this process's control groups have room for.
/// `root` stands for "/".
unsigned compiles_that_fit(const std::string& root = {});

/// Settings::max_compiles with its default filled in.
JITCAST_PRIVATE unsigned compile_limit(unsigned setting, const cpu_set_t& cpus);

}  // namespace jitcast
