#include "toolchain/build.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <future>

#include "core/clock.hpp"
#include "core/environment.hpp"
#include "toolchain/compile.hpp"
#include "toolchain/link.hpp"
#include "toolchain/nvjitlink.hpp"
#include "toolchain/nvrtc.hpp"

namespace jitcast {
namespace {

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

ArtifactData build_here(const Unit& unit, Runs& runs) {
  // Loading a tool is not a run of it.
  const std::string& mismatch =
      unit.is_link() ? NvJitLink::open(unit.compiler.linker).mismatch : Nvrtc::open(unit.compiler).mismatch;
  ArtifactData artifact{unit.fingerprint(), unit.label, unit.arch, unit.output, {}, {}, {}, {}, mismatch};
  if (compiler_environment() != unit.compiler.environment) {
    artifact.mismatch = "a variable that NVRTC reads has changed since the cache was made";
  }
  artifact.provenance = {host_name(), -1, seconds_since_1970(), 0, user_name(), variable("SLURM_JOB_ID")};
  const Clock::time_point start = Clock::now();
  ++(unit.is_link() ? runs.links : runs.compiles);
  if (unit.is_link()) {
    link(unit, artifact);
  } else {
    compile(unit, artifact);
  }
  artifact.provenance.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return artifact;
}

}  // namespace

ArtifactData build(const Unit& unit, Runs& runs) {
  // Deep templates need a deep stack. NVRTC's own remedy, setrlimit, changes the whole process and helps only
  // its main thread.
  constexpr std::size_t StackBytes = std::size_t{512} << 20U;
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_AS, &address_space);
  using Task = std::packaged_task<ArtifactData()>;
  Task task([&] { return build_here(unit, runs); });
  const auto run = [](void* context) -> void* {
    (*static_cast<Task*>(context))();
    return nullptr;
  };
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, std::min<std::size_t>(StackBytes, address_space.rlim_cur / 64));
  pthread_t thread{};
  const bool started = ::pthread_create(&thread, &attributes, run, &task) == 0;
  ::pthread_attr_destroy(&attributes);
  if (started) {
    ::pthread_join(thread, nullptr);
  } else {
    task();
  }
  return task.get_future().get();
}

}  // namespace jitcast
