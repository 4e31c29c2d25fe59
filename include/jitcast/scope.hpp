#pragma once

#include <memory>

#include "jitcast/export.h"
#include "jitcast/options.hpp"

namespace jitcast {

struct ScopeData;

/// The scopes that a thread was in at one moment. Immutable, thread-safe and cheap to copy; it outlives them.
class JITCAST_API CapturedScope {
 public:
  /// No scope at all.
  CapturedScope() = default;

 private:
  friend struct ScopeData;
  std::shared_ptr<const ScopeData> data_;
};

/// Options for every request that this thread gives to a cache while the object lives. What counts is where
/// `get` or `get_all` is called, not where the request was built.
///
/// No other thread sees a scope, not even one that starts inside it. It must end on the thread that began it.
class JITCAST_API Scope {
 public:
  /// Over the thread's present scopes.
  [[nodiscard]] explicit Scope(const Options& options);
  [[nodiscard]] explicit Scope(const Target& target);
  /// In place of the thread's present scopes.
  [[nodiscard]] explicit Scope(CapturedScope captured);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  [[nodiscard]] static CapturedScope capture();

 private:
  friend struct ScopeData;
  Scope* outer_;
  bool replaces_ = false;
  CapturedScope inside_;
};

}  // namespace jitcast
