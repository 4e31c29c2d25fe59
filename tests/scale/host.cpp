#include "host.hpp"

#include <simgrid/actor.h>
#include <simgrid/engine.h>

#include "meter.hpp"

namespace jitcast::scale {

int simulated_sleep(const timespec* length, timespec* left) {
  if (running_meter() == nullptr) return real_sleep(length, left);
  const Charge nobody(nullptr);
  sg_actor_sleep_for(static_cast<double>(length->tv_sec) + static_cast<double>(length->tv_nsec) / 1e9);
  return 0;
}

Clock::time_point simulated_now() {
  if (running_meter() == nullptr) return real_now();
  // The library takes the clock's zero for "long ago".
  const std::chrono::duration<double> uptime(3600 + simgrid_get_clock());
  return Clock::time_point(std::chrono::round<Clock::duration>(uptime));
}

mpi::Mounts simulated_mounts() { return mpi::Mounts("1 0 0:1 / / rw - nfs server:/ rw"); }

}  // namespace jitcast::scale
