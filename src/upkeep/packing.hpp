#pragma once

#include <vector>

#include "archive/archive.hpp"
#include "upkeep/rewrite.hpp"

namespace jitcast::upkeep {

/// Merges the loose entries and the smaller packs among `files` into one pack.
Rewritten merge_small_files(Tour& tour, std::vector<StoredFile> files);

/// What `jitcast pack` does: that for the whole archive, and one record of use in the place of all.
Rewritten pack(Tour& tour);

/// Whether a run that needed `kernels` should pack: there are many small files, the user may write, and
/// nobody seems to be at it. Lists no loose folder if all of `kernels` are packed.
bool is_due_for_packing(const Archive& archive, const std::vector<Fingerprint>& kernels);

}  // namespace jitcast::upkeep
