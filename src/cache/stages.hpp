#pragma once

// The order in which a batch gets its links. One process and the collective both follow it.

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "cache/answer.hpp"
#include "core/unit.hpp"

namespace jitcast {

/// A unit that a batch needs.
struct Wanted {
  Fingerprint fingerprint;
  std::shared_ptr<const Unit> unit;
  Digest toolkit{};  ///< In a collective: that of the ranks that can build it.
};

using AnswersByFingerprint = std::map<Fingerprint, Answer>;

enum class Stage {
  Look,   ///< Find each, and make none. A miss gets no answer.
  Fetch,  ///< Find or make each.
  Make,   ///< Make each. They were missed in Look.
};

/// An answer for each of `units`, which may repeat. Links are looked for first, so a hit needs none of its
/// inputs. Then all that must be compiled goes as one batch, and then the missing links.
///
/// `run` gets each fingerprint once, the largest unit first. `anywhere` says whether its argument holds for
/// anyone who takes part in `run`.
AnswersByFingerprint obtain_in_stages(
    const std::vector<Wanted>& units,
    const std::function<AnswersByFingerprint(const std::vector<Wanted>& units, Stage stage)>& run,
    const std::function<bool(bool)>& anywhere);

}  // namespace jitcast
