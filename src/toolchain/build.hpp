#pragma once

#include <atomic>
#include <cstdint>

#include "core/artifact_data.hpp"
#include "core/private.hpp"
#include "core/unit.hpp"

namespace jitcast {

/// How often each tool ran, failed runs too.
struct Runs {
  std::atomic<std::uint64_t> compiles = 0;
  std::atomic<std::uint64_t> links = 0;
};

/// Compiles or links `unit`. Thread-safe. Throws an Error that does not name the source.
JITCAST_PRIVATE ArtifactData build(const Unit& unit, Runs& runs);

}  // namespace jitcast
