#include "upkeep/gc.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "upkeep/debris.hpp"
#include "upkeep/packing.hpp"
#include "upkeep/uses.hpp"

namespace jitcast::upkeep {
namespace {

Fingerprints fingerprints_in(const std::vector<StoredFile>& files) {
  Fingerprints all;
  for (const StoredFile& file : files) {
    for (const IndexRow& row : file.rows) all.insert(row.fingerprint);
  }
  return all;
}

/// File by file, and first those of which least stays: on a full disk, each makes room for the next.
/// False if another process moved a file first.
bool evict(Tour& tour, std::vector<StoredFile> files, const Fingerprints& evicted) {
  std::multimap<std::uint64_t, StoredFile*> by_bytes_kept;
  for (StoredFile& file : files) {
    std::uint64_t kept = 0;
    bool loses_some = false;
    for (const IndexRow& row : file.rows) {
      const bool goes = evicted.contains(row.fingerprint);
      loses_some |= goes;
      kept += goes ? 0 : row.extent.size;
    }
    if (loses_some) by_bytes_kept.emplace(kept, &file);
  }
  bool undisturbed = true;
  for (const auto& [kept, file] : by_bytes_kept) {
    undisturbed &= !rewrite(tour, {std::move(*file)}, evicted).overtaken;
  }
  return undisturbed;
}

/// A record that stays closed may name any kernel. That holds back the age limit while the record is recent,
/// but never the size limit, which keeps a quota from filling.
Limits limits_in_spite_of(Tour& tour, const std::vector<Listed>& closed, Limits limits) {
  for (const Listed& file : closed) {
    const std::chrono::nanoseconds age(now() - std::min(file.modified, now()));
    if (!limits.older_than || age - std::chrono::days(1) >= *limits.older_than) continue;
    limits.older_than.reset();
    tour.add("", Trouble::Unavailable,
             fmt::format("no kernel is removed for its age while {} is recent and cannot be read; have it "
                         "made readable, or delete it",
                         tour.folder() / file.name));
  }
  return limits;
}

/// Returns the rows of those that it chose, the least recently used first.
std::vector<IndexRow> evict_past(Tour& tour, const Limits& limits, bool dry_run) {
  constexpr int MostRounds = 3;
  std::vector<IndexRow> chosen;
  Fingerprints ever_chosen;
  for (int round = 0; round < MostRounds && (limits.max_size || limits.older_than); ++round) {
    std::vector<StoredFile> files = survey(tour);
    const Uses uses = read_uses(tour);
    if (!uses.complete) {
      tour.add("", Trouble::Unavailable, "no kernel is removed while a record of use cannot be read");
      break;
    }
    Fingerprints evicted;
    const Limits in_force = limits_in_spite_of(tour, uses.closed, limits);
    for (const IndexRow& row : choose_evicted(distinct_rows(files), uses.days, in_force, now())) {
      evicted.insert(row.fingerprint);
      if (ever_chosen.insert(row.fingerprint).second) chosen.push_back(row);
    }
    if (dry_run || evict(tour, std::move(files), evicted)) break;
  }
  return chosen;
}

/// Merges the records of use, without the kernels that are gone.
void prune_uses(Tour& tour) {
  // In this order, a kernel that a record names is older than the survey.
  Uses uses = read_uses(tour);
  const std::size_t failures = tour.failures();
  const Fingerprints held = fingerprints_in(survey(tour));
  const std::vector<Finding> findings = tour.findings();
  const bool sees_all =
      tour.failures() == failures && std::none_of(findings.begin(), findings.end(), [](const Finding& it) {
        return it.trouble == Trouble::Damaged || it.trouble == Trouble::NewerFormat;
      });
  const std::size_t pruned =
      std::erase_if(uses.days, [&](const auto& it) { return sees_all && !held.contains(it.first); });
  if (pruned > 0 || uses.files.size() > 1) replace_uses(tour, uses);
}

}  // namespace

Collected collect(Tour& tour, const Limits& limits, std::chrono::nanoseconds lease, bool dry_run) {
  Collected collected;
  for (const Listed& file : find_debris(tour, lease)) {
    if (!dry_run && tour.remove(file.name) != Tour::Outcome::Done) continue;
    ++collected.debris_files;
    collected.debris_bytes += file.bytes;
  }
  const std::vector<IndexRow> chosen = evict_past(tour, limits, dry_run);
  if (!dry_run) {
    merge_small_files(tour, survey(tour));
    prune_uses(tour);
  }
  std::vector<StoredFile> files = survey(tour);
  collected.totals = totals_of(tour, files);
  if (!dry_run && limits.max_size && collected.totals.bytes > *limits.max_size && tour.findings().empty() &&
      files.size() > 1) {
    // The limit was planned for one pack, with no kernel twice.
    rewrite(tour, files);
    files = survey(tour);
    collected.totals = totals_of(tour, files);
  }
  const Fingerprints held = dry_run ? Fingerprints() : fingerprints_in(files);
  for (const IndexRow& row : chosen) {
    if (held.contains(row.fingerprint)) continue;
    collected.kernels.push_back(row.fingerprint);
    collected.kernel_bytes += row.extent.size;
  }
  return collected;
}

}  // namespace jitcast::upkeep
