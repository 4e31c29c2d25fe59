#pragma once

// The order in which a batch gets its links. One process and the collective both follow it.

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "base/private.hpp"
#include "cache/answer.hpp"
#include "unit/unit.hpp"

namespace jitcast {

/// A unit that a batch needs.
struct Wanted {
  Fingerprint fingerprint;
  std::shared_ptr<const Unit> unit;
  Digest toolkit{};  ///< In a collective: that of the ranks that can build it.

  static auto fields(auto& self) { return std::tie(self.fingerprint, self.unit, self.toolkit); }
};

using AnswersByFingerprint = std::map<Fingerprint, Answer>;

enum class Stage {
  Look,   ///< Find each, and make none. A miss gets no answer.
  Fetch,  ///< Find or make each.
  Make,   ///< Make each. They were missed in Look.
};

/// Links are looked for first, so a hit needs none of its inputs. Then all that must be compiled goes as one
/// batch, which the caller fetches as it likes, and then the missing links.
class JITCAST_PRIVATE Stages {
 public:
  /// Gets each fingerprint once, the largest unit first.
  using Run = std::function<AnswersByFingerprint(const std::vector<Wanted>& units, Stage stage)>;
  /// Whether its argument holds for anyone who takes part in Run.
  using Anywhere = std::function<bool(bool)>;

  /// `units` may repeat.
  Stages(const std::vector<Wanted>& units, Run run, Anywhere anywhere);

  /// For Stage::Fetch.
  [[nodiscard]] const std::vector<Wanted>& compiles() const { return compiles_; }
  /// Takes an answer for each of those, and returns one for each unit.
  AnswersByFingerprint finish(AnswersByFingerprint compiled);

 private:
  Run run_;
  Anywhere anywhere_;
  bool has_links_ = false;
  std::vector<Wanted> compiles_;
  std::vector<Wanted> missing_links_;
  AnswersByFingerprint found_links_;
};

}  // namespace jitcast
