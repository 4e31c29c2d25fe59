#pragma once

// The child of a fork has its parent's memory, but only one of its threads. A lock that another thread held
// stays locked there, and what that thread was making never comes.

#include <atomic>
#include <memory>

#include "base/private.hpp"

namespace jitcast {

/// Greater in the child of a fork than in its parent. Makes no system call.
JITCAST_PRIVATE unsigned fork_depth();

/// A T that threads share. The child of a fork gets a new one, and its parent's is never destroyed there.
/// Thread-safe. It has no destructor, so a global one outlasts `main`.
template <class T>
class PerProcess {
 public:
  /// `make` gets the T of an ancestor, or null, and returns a unique_ptr. Rival threads may each call it.
  template <class Make>
  T& get(const Make& make) {
    Slot* known = slot_.load();
    if (is_own(known)) return *known->value;
    auto made = std::make_unique<Slot>(Slot{make(known == nullptr ? nullptr : known->value.get()), known});
    return slot_.compare_exchange_strong(known, made.get()) ? *made.release()->value : *known->value;
  }
  T& get() {
    return get([](T*) { return std::make_unique<T>(); });
  }

  /// Of this process's T, if it has one. No other thread may be using it.
  void destroy() {
    if (is_own(slot_)) delete slot_.exchange(nullptr);
  }

 private:
  struct Slot {
    std::unique_ptr<T> value;
    Slot* ancestors = nullptr;
    unsigned depth = fork_depth();
  };

  static bool is_own(const Slot* slot) { return slot != nullptr && slot->depth == fork_depth(); }

  std::atomic<Slot*> slot_ = nullptr;
};

}  // namespace jitcast
