#pragma once

#include <atomic>
#include <cstdint>

#include "core/artifact_data.hpp"
#include "core/private.hpp"
#include "core/unit.hpp"
#include "toolchain/precompiled.hpp"

namespace jitcast {

/// What the builds of one cache share: how often each tool ran, failed runs too, and precompiled headers.
struct Runs {
  std::atomic<std::uint64_t> compiles = 0;
  std::atomic<std::uint64_t> links = 0;
  Precompiled precompiled;
};

/// Compiles or links `unit`. Thread-safe. Throws an Error that does not name the source.
JITCAST_PRIVATE ArtifactData build(const Unit& unit, Runs& runs);

}  // namespace jitcast
