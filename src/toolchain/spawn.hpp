#pragma once

// Starting the worker program. The library carries a copy, so a static or a copied library needs no other
// file.

#include <unistd.h>

#include <utility>

#include "unit/unit.hpp"

namespace jitcast {

/// An open file or socket, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

/// The host's ends of the two sockets of worker/line.hpp.
struct WorkerSockets {
  Descriptor orders;
  Descriptor remarks;
};

/// Of the variables that the compiler reads, the worker has exactly `environment`. Throws std::system_error.
WorkerSockets spawn_worker(const Environment& environment);

}  // namespace jitcast
