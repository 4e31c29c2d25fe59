#pragma once

#include <memory>

#include "jitcast/scope.hpp"
#include "options/layer.hpp"

namespace jitcast {

using ScopePtr = std::shared_ptr<const ScopeData>;

/// A scope and those around it. Null stands for none.
struct ScopeData {
  ScopePtr outer;
  Layer options;
  Digest key;  ///< Covers `outer` too.

  static const ScopePtr& of(const CapturedScope& captured) { return captured.data_; }
  /// Valid until a scope of this thread begins or ends.
  static const ScopeData* of_this_thread();
  static CapturedScope over(const ScopePtr& outer, const Layer& options);
};

}  // namespace jitcast
