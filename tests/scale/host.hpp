#pragma once

// What a rank sees of its host: a simulated clock, and every file on NFS. The linker's --wrap sends the
// library's calls here. A heartbeat's thread has no meter, and so keeps the real clock.

#include <ctime>

#include "base/clock.hpp"
#include "mpi/mounts.hpp"

namespace jitcast::scale {

int real_sleep(const timespec* length, timespec* left) asm("__real_nanosleep");
int simulated_sleep(const timespec* length, timespec* left) asm("__wrap_nanosleep");
Clock::time_point real_now() asm("__real__ZNSt6chrono3_V212steady_clock3nowEv");
Clock::time_point simulated_now() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");
mpi::Mounts simulated_mounts() asm("__wrap__ZN7jitcast3mpi6Mounts4readEv");

}  // namespace jitcast::scale
