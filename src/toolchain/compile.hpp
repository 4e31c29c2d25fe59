#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "core/artifact_data.hpp"
#include "core/unit.hpp"

namespace jitcast {

struct Compiled {
  ArtifactData artifact;
  /// If not empty, why the fingerprint does not describe the compiler that ran. Such code must not be stored.
  std::string mismatch;
};

/// Runs NVRTC on `unit`, and adds one to `runs` at that call. Thread-safe.
/// Throws an Error that does not name the source: requests with different paths can share one unit.
Compiled compile(const Unit& unit, std::atomic<std::uint64_t>& runs);

}  // namespace jitcast
