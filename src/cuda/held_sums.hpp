#pragma once

// What an ExactSums holds.

#include <map>
#include <span>
#include <vector>

#include "deterministic/device/exact.hpp"
#include "jitcast/cuda.hpp"

namespace jitcast::cuda {

struct HeldArray {
  /// Past the limbs. These planes count the launches and ranks that added anything, a NaN, or an infinity.
  enum Plane : unsigned {
    Touched = deterministic::MostLimbs,
    NotNumbers,
    PlusInfinities,
    MinusInfinities,
    PlaneCount
  };

  deterministic::Word address = 0;
  std::size_t count = 0;
  deterministic::Format format{};
  /// One value for each element, for only those limbs that some element needs. Planes add up as they are.
  std::map<unsigned, std::vector<long long>> planes{};

  [[nodiscard]] std::size_t width() const { return format.is_wide ? 8 : 4; }
  [[nodiscard]] deterministic::Word end() const { return address + count * width(); }
};

struct HeldSums {
  std::vector<HeldArray> arrays;
  bool is_merged = false;

  static HeldSums& of(ExactSums& sums) { return *sums.held_; }

  /// Takes the sums for the held arrays from the table of a launch.
  void take(std::span<const deterministic::Slot> table);
};

}  // namespace jitcast::cuda
