#pragma once

#include <optional>

#include "unit/unit.hpp"
#include "worker/order.hpp"

namespace jitcast {

/// A unit rearranged so that its variants can share a precompiled header.
///
/// NVRTC precompiles the includes at the top of a source, and only for the very same options. So the macros
/// that none of those headers can look up leave the options, and are defined after the includes.
struct Preamble {
  /// Covers the witness of all that NVRTC has read by the end of the includes, which it does not check
  /// itself.
  Digest key;
  std::string text;
  std::vector<std::string> moved;  ///< The options that `text` stands for.

  /// Empty if the source does not start with includes that are worth it, or cannot be rearranged safely.
  static std::optional<Preamble> of(const Unit& unit);

  /// `plain`, which compiles the unit, rearranged so.
  [[nodiscard]] worker::Order applied_to(worker::Order plain) const;
};

}  // namespace jitcast
