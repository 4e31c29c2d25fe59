#include "toolchain/nvidia/precompiled.hpp"

#include <sys/resource.h>

#include <cstdlib>
#include <filesystem>

#include "toolchain/nvidia/compile.hpp"

namespace jitcast {
namespace fs = std::filesystem;
namespace {

constexpr std::uintmax_t RoomToSpare = std::uintmax_t{1} << 30U;  // A header for CUB has 170 MB.

worker::Order order_with(const Unit& unit, const Preamble& preamble, std::string option) {
  worker::Order order = preamble.applied_to(compile_order(unit));
  // The warning is about the #line after the includes, and is wrong.
  order.options.insert(order.options.end(), {std::move(option), "--diag-suppress=20283"});
  return order;
}

/// False unless the unit has compiled and NVRTC's log has `done`. That line is then taken out.
bool take_if_logged(const Unit& unit, worker::Outcome outcome, std::string_view done,
                    ArtifactData& artifact) {
  std::string& log = outcome.log;
  const std::size_t at = log.find(done);
  if (at == std::string::npos || outcome.status != 0) return false;
  const std::size_t begin = log.rfind('\n', at) + 1;
  log.erase(begin, std::min(log.find('\n', at), log.size()) + 1 - begin);
  take_compiled(unit, std::move(outcome), artifact);
  return true;
}

bool is_limited(int resource) {
  rlimit limit{};
  return ::getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/// Its path is empty if there is no room for a header.
class RoomyFolder {
 public:
  RoomyFolder() {
    std::error_code failure;
    const fs::path parent = fs::absolute(fs::temp_directory_path(failure), failure);
    std::string pattern = parent / "jitcast-pch-XXXXXX";
    if (!failure && fs::space(parent, failure).available >= RoomToSpare &&
        ::mkdtemp(pattern.data()) != nullptr)
      path = pattern;
  }
  RoomyFolder(const RoomyFolder&) = delete;
  RoomyFolder& operator=(const RoomyFolder&) = delete;
  ~RoomyFolder() {
    std::error_code ignored;
    if (!path.empty()) fs::remove_all(path, ignored);
  }

  std::string path;
};

}  // namespace

/// False if the unit is not compiled.
bool PrecompiledHeader::make(const Unit& unit, const Preamble& preamble, const Runner& run,
                             ArtifactData& artifact) {
  if (is_limited(RLIMIT_FSIZE) || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA)) return false;
  const RoomyFolder folder;
  if (folder.path.empty()) return false;
  worker::Order order = order_with(unit, preamble, "--create-pch=" + folder.path + "/header");
  order.file_to_keep = folder.path + "/header";
  worker::Outcome outcome = run(order);
  path_ = outcome.kept_file;  // There is none if NVRTC's heap for it was too small.
  if (!take_if_logged(unit, std::move(outcome), "creating precompiled header file", artifact)) return false;
  state_ = path_.empty() || !artifact.mismatch.empty() ? State::GivenUp : State::Ready;
  return true;
}

bool PrecompiledHeader::compile(const Unit& unit, const Preamble& preamble, const Runner& run,
                                ArtifactData& artifact) {
  if (state_ == State::Wanted && make(unit, preamble, run, artifact)) return false;
  if (state_ == State::Ready && take_if_logged(unit, run(order_with(unit, preamble, "--use-pch=" + path_)),
                                               "using precompiled header file", artifact))
    return true;
  take_compiled(unit, run(compile_order(unit)), artifact);
  // The unit is sound, so whatever failed on it was the header's fault.
  state_ = State::GivenUp;
  return false;
}

}  // namespace jitcast
