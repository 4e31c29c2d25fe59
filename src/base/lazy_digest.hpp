#pragma once

#include <atomic>

#include "base/digest.hpp"

namespace jitcast {

/// The hash of a value that changes many times and is then read many times. Threads may call `get` at once.
class LazyDigest {
 public:
  LazyDigest() = default;
  LazyDigest(const LazyDigest& other) noexcept { *this = other; }
  LazyDigest& operator=(const LazyDigest& other) noexcept {
    if (this == &other) return *this;
    forget();
    if (other.is_known_) keep({other.high_, other.low_});
    return *this;
  }
  ~LazyDigest() = default;

  /// After each change of the value.
  void forget() { is_known_ = false; }

  template <class Compute>
  Digest get(const Compute& compute) const {
    if (!is_known_) keep(compute());
    return {high_, low_};
  }

 private:
  /// Rival threads store the same numbers.
  void keep(const Digest& digest) const {
    high_ = digest.high;
    low_ = digest.low;
    is_known_ = true;
  }

  mutable std::atomic<std::uint64_t> high_ = 0;
  mutable std::atomic<std::uint64_t> low_ = 0;
  mutable std::atomic<bool> is_known_ = false;
};

}  // namespace jitcast
