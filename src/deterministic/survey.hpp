#pragma once

// Decides what becomes of each instruction of one kernel.

#include <map>
#include <string>
#include <vector>

#include "deterministic/places.hpp"
#include "deterministic/ptx.hpp"
#include "unit/determinism.hpp"

namespace jitcast::deterministic {

/// A call of a function in device/hooks.cuh.
struct Hook {
  enum class When { Instead, Before, After, AsGuard };

  std::string_view function;
  When when{};
  unsigned flags = 0;
  std::size_t place = 0;
};

struct Survey {
  DeterministicKernel about;
  /// Why it cannot be deterministic, each with its place. `about` says what is done if the user allows that.
  std::vector<std::string> refusals{};
  std::vector<const ptx::Item*> functions{};  ///< The kernel, and all that it calls.
  std::map<const ptx::Statement*, Hook> hooks{};
};

/// Throws Error.
Survey survey(const ptx::Module& module, const Places& places, const ptx::Item& kernel, bool allows);

}  // namespace jitcast::deterministic
