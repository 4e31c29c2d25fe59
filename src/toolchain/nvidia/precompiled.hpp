#pragma once

#include <string>

#include "toolchain/nvidia/preamble.hpp"
#include "toolchain/runner.hpp"
#include "unit/artifact_data.hpp"

namespace jitcast {

/// The precompiled header of a worker that serves one preamble. NVRTC's are valid in one process only, so it
/// is a file with no name, which that worker keeps open.
///
/// The worker's first compile makes it, and the rest use it. Whatever goes wrong with that, the unit is
/// compiled plainly.
class PrecompiledHeader {
 public:
  /// As take_compiled. True if the header was used.
  bool compile(const Unit& unit, const Preamble& preamble, const Runner& run, ArtifactData& artifact);

 private:
  enum class State { Wanted, Ready, GivenUp };

  bool make(const Unit& unit, const Preamble& preamble, const Runner& run, ArtifactData& artifact);

  State state_ = State::Wanted;
  std::string path_;
};

}  // namespace jitcast
