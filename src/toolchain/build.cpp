#include "toolchain/build.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <future>

#include "core/clock.hpp"
#include "core/environment.hpp"
#include "core/image.hpp"
#include "toolchain/host.hpp"
#include "toolchain/link.hpp"
#include "toolchain/nvjitlink.hpp"
#include "toolchain/nvrtc.hpp"
#include "toolchain/threads.hpp"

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
  const ToolRun tool_run;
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
    runs.precompiled.compile(unit, artifact);
  }
  artifact.provenance.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return artifact;
}

}  // namespace

ArtifactData build(const Unit& unit, Runs& runs) {
  std::packaged_task<ArtifactData()> task([&] { return build_here(unit, runs); });
  // When nvJitLink refuses a cubin, it keeps a recursive lock, and any other thread that adds one would hang.
  const bool may_add_cubin = std::any_of(unit.inputs.begin(), unit.inputs.end(), [](const LinkInput& input) {
    return input.image && kind_of(input.image->bytes) != ImageKind::LtoIr;
  });
  (may_add_cubin ? run_on_lasting_thread : run_on_new_thread)([&] { task(); });
  return task.get_future().get();
}

}  // namespace jitcast
