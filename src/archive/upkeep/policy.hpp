#pragma once

// What pack merges and what gc removes, as functions of values.

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "archive/pack.hpp"
#include "archive/use.hpp"

namespace jitcast::upkeep {

/// The size of the largest pack to merge; all smaller ones go along. A pack stays as it is while it is large
/// and over four times all that is smaller. So the packs stay few, and a little news does not rewrite a large
/// archive.
std::uint64_t largest_pack_to_merge(std::vector<std::uint64_t> pack_sizes, std::uint64_t loose_bytes);

struct Limits {
  std::optional<std::uint64_t> max_size{};
  std::optional<std::chrono::nanoseconds> older_than{};
};

/// The kernels that must go, the least recently used first. `now` is in nanoseconds since 1970.
/// A use counts as lasting to the end of its day, so nothing goes for its age early.
std::vector<IndexRow> choose_evicted(const std::vector<IndexRow>& kernels, const LastUse& days,
                                     const Limits& limits, std::uint64_t now);

}  // namespace jitcast::upkeep
