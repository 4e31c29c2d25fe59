#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "archive/upkeep/survey.hpp"

namespace jitcast::upkeep {

using Fingerprints = std::unordered_set<Fingerprint>;

struct Rewritten {
  std::uint64_t kernels = 0;  ///< In the new pack.
  std::uint64_t files = 0;    ///< That it replaced.
  bool overtaken = false;     ///< Another process removed a source first.
};

/// Copies the rows of `sources`, but for those `dropped`, into one new pack. Once that is published, removes
/// each source that it could copy whole. Of the others it takes nothing.
///
/// Any number of these may overlap. A file goes only for a pack that is younger, so the youngest file that
/// holds an artifact stays.
Rewritten rewrite(Walk& walk, const std::vector<StoredFile>& sources, const Fingerprints& dropped = {});

}  // namespace jitcast::upkeep
