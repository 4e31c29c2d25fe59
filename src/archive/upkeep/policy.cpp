#include "archive/upkeep/policy.hpp"

#include <algorithm>
#include <limits>

namespace jitcast::upkeep {
namespace {

constexpr std::uint64_t SmallPack = std::uint64_t{16} << 20U;
constexpr std::uint64_t Day = std::uint64_t{86'400} * 1'000'000'000;

/// What a kernel adds to an index and to a record of use, and what those two files need in any case.
constexpr std::uint64_t KernelOverhead = 80;
constexpr std::uint64_t ArchiveOverhead = 2048;

struct Candidate {
  std::uint64_t last_use = 0;
  const IndexRow* row = nullptr;
};

}  // namespace

std::uint64_t largest_pack_to_merge(std::vector<std::uint64_t> pack_sizes, std::uint64_t loose_bytes) {
  std::sort(pack_sizes.begin(), pack_sizes.end());
  std::uint64_t largest = 0;
  std::uint64_t smaller = loose_bytes;
  for (const std::uint64_t size : pack_sizes) {
    if (size < SmallPack || size <= 4 * smaller) largest = size;
    smaller += size;
  }
  return largest;
}

std::vector<IndexRow> choose_evicted(const std::vector<IndexRow>& kernels, const LastUse& days,
                                     const Limits& limits, std::uint64_t now) {
  std::vector<Candidate> candidates;
  for (const IndexRow& row : kernels) {
    const auto used = days.find(row.fingerprint);
    const std::uint64_t end_of_use =
        used == days.end() ? 0 : (std::min<std::uint64_t>(used->second, now / Day) + 1) * Day;
    candidates.push_back({std::max(std::min(row.stored, now), end_of_use), &row});
  }
  // By the day, since use has no finer time. Else a hit would outrank each later compile of its day.
  const auto recency = [](const Candidate& it) {
    return std::tuple((it.last_use + Day - 1) / Day, it.row->stored, it.row->fingerprint);
  };
  std::sort(candidates.begin(), candidates.end(),
            [&](const Candidate& a, const Candidate& b) { return recency(b) < recency(a); });

  const std::uint64_t limit = limits.max_size.value_or(std::numeric_limits<std::uint64_t>::max());
  std::uint64_t size = ArchiveOverhead;
  std::vector<IndexRow> evicted;
  for (const Candidate& it : candidates) {
    const std::chrono::nanoseconds idle(now - std::min(it.last_use, now));
    const std::uint64_t cost = it.row->extent.size + KernelOverhead;
    // One that could not stay even alone pushes no other out.
    const bool goes_anyway =
        (limits.older_than && idle >= *limits.older_than) || ArchiveOverhead + cost > limit;
    if (!goes_anyway) size += cost;
    if (goes_anyway || size > limit) evicted.push_back(*it.row);
  }
  std::reverse(evicted.begin(), evicted.end());
  return evicted;
}

}  // namespace jitcast::upkeep
