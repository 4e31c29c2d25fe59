#pragma once

#include <optional>

#include "core/unit.hpp"

namespace jitcast {

/// A unit rearranged so that its variants can share a precompiled header.
///
/// NVRTC precompiles the includes at the top of a source, and only for the very same options. So the macros
/// that none of those headers can look up leave the options, and are defined after the includes.
struct Preamble {
  /// Covers all that NVRTC has read by the end of the includes, which it does not check itself.
  Digest key;
  Unit unit;

  /// Empty if the source does not start with includes that are worth it, or cannot be rearranged safely.
  static std::optional<Preamble> of(const Unit& unit);
};

}  // namespace jitcast
