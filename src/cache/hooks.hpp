#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/clock.hpp"
#include "core/snapshot.hpp"
#include "core/unit.hpp"
#include "core/warning.hpp"
#include "deterministic/build.hpp"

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

/// What the owner of an Engine can add to it.
struct Hooks {
  Observer observe{};
  std::function<ArtifactData(const Unit& unit, Runs& runs)> build = deterministic::build;
  /// After this, nothing more is sealed, waited for or compiled. Ending a build that runs is up to `build`.
  std::optional<Clock::time_point> deadline{};

  [[nodiscard]] bool is_late() const { return deadline && Clock::now() >= *deadline; }
  /// Links start only when every compile has ended. They are short, and so get a little longer.
  static Clock::time_point deadline_for(const Unit& unit, Clock::time_point of_compiles) {
    return of_compiles + std::chrono::seconds(unit.is_link() ? 2 : 0);
  }
  [[nodiscard]] bool is_late(const Unit& unit) const {
    return deadline && Clock::now() >= deadline_for(unit, *deadline);
  }
  static Error too_late() { return {ErrorCode::System, "was not ready by the deadline"}; }
};

}  // namespace jitcast
