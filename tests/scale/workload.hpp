#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "jitcast/request.hpp"
#include "unit/unit.hpp"

namespace jitcast::scale {

/// Numbered kernels from one source. Every rank wants the first eight, and then `own` that no other wants.
struct Workload {
  std::filesystem::path folder;
  int own = 0;

  void write_sources() const;
  [[nodiscard]] std::vector<int> kernels_of(int rank) const;
  [[nodiscard]] Request request(int kernel) const;
};

/// Follows from the number alone, so that a rank can check its artifacts without trusting a fingerprint.
std::string image_of(int kernel);

/// Stands in for the compiler. It returns at once, with the time that it stands for in the provenance.
ArtifactData pretend_to_build(const Unit& unit);

}  // namespace jitcast::scale
