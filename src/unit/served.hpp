#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/warning.hpp"
#include "request/snapshot.hpp"
#include "unit/unit.hpp"

namespace jitcast {

/// A request that got its artifact, with all else that its fingerprint took from the process.
struct Served {
  Snapshot snapshot;
  std::string toolkit;
  Environment environment;

  static auto fields(auto& self) { return std::tie(self.snapshot, self.toolkit, self.environment); }
};

/// Called on any thread, at the end of a call, with the requests that were not in memory. Does not throw.
using Observer = std::function<void(std::span<const Served> served, Warnings& warnings)>;

}  // namespace jitcast
