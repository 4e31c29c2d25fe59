#pragma once

#include <atomic>
#include <cstddef>

namespace jitcast::scale {

/// What one rank has used. It must outlive every block that was allocated on it.
struct Meter {
  std::size_t messages = 0;           ///< Sent and received.
  std::size_t bytes = 0;              ///< Likewise.
  std::atomic<std::size_t> heap = 0;  ///< A heartbeat's thread frees what its rank allocated.
  std::size_t peak_heap = 0;

  void count_message(std::size_t size) {
    ++messages;
    bytes += size;
  }
};

/// Null inside SimGrid, and on every thread but the simulation's.
Meter* running_meter();

/// Charges `meter`, or nobody, while it lives. All ranks share one thread, so a call in which SimGrid may
/// switch to another rank needs a `Charge(nullptr)` around it.
class Charge {
 public:
  explicit Charge(Meter* meter);
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge();

 private:
  Meter* before_;
};

}  // namespace jitcast::scale
