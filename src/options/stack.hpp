#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/private.hpp"
#include "options/layer.hpp"

namespace jitcast {

using Targets = std::map<std::string, TargetPtr, std::less<>>;

/// What a cache puts below every request.
struct JITCAST_PRIVATE Defaults {
  std::vector<Layer> layers;  ///< The lowest first.
  Targets targets;            ///< Those of the configuration files.
  std::string problem;        ///< If not empty, every request fails with it.

  [[nodiscard]] Digest key() const;
  /// `layers`, for a Stack.
  [[nodiscard]] std::vector<const Layer*> stacked() const;
};

/// One of `targets`, or else one that is looked up when a request resolves. `place` is where it was chosen.
TargetPtr find_target(const Targets& targets, const std::string& name, const std::string& place);

/// Layers in order of precedence, and what they come to. It does not own them.
class Stack {
 public:
  struct Choice {
    std::string value;
    const Layer* layer = nullptr;  ///< Null for the initial value.
    bool implied = false;          ///< By that layer's fast_math.
  };

  /// The lowest layer comes first. The highest that chooses a target gets that target's options just below
  /// it, and no other target counts. Throws Error for a wrong argument or an unknown target.
  Stack(std::vector<const Layer*> layers, const Targets& targets);

  /// The target stays, whichever `layer` chooses.
  [[nodiscard]] Stack under(const Layer& layer) const;

  [[nodiscard]] const std::vector<const Layer*>& layers() const { return layers_; }
  [[nodiscard]] const TargetData& target() const { return *target_; }
  [[nodiscard]] Choice choose(const TypedOption& option) const;
  /// The highest layer with a -D or -U of `macro`. The others' do not count.
  [[nodiscard]] const Layer* definer(std::string_view macro) const;
  /// With a value for every typed option.
  [[nodiscard]] OptionValues flatten() const;

 private:
  std::vector<const Layer*> layers_;
  const TargetData* target_;
};

}  // namespace jitcast
