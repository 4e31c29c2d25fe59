#pragma once

// Starting the worker program. The library carries a copy, so a static or a copied library needs no other
// file.

#include <sys/types.h>

#include <utility>

#include "unit/unit.hpp"

namespace jitcast {

/// An open file or socket, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1);
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), file_(std::move(other.file_)) {}
  Descriptor& operator=(Descriptor&& other) = delete;
  ~Descriptor();

  [[nodiscard]] int number() const { return number_; }
  /// False once the host has closed it, as with closefrom. The number may then mean a file of the host's.
  [[nodiscard]] bool is_ours() const;

 private:
  int number_;
  std::pair<dev_t, ino_t> file_;
};

/// The host's ends of the two sockets of worker/line.hpp.
struct WorkerSockets {
  Descriptor orders;
  Descriptor remarks;
};

/// Of the variables that the compiler reads, the worker has exactly `environment`. Throws std::system_error.
WorkerSockets spawn_worker(const Environment& environment);

}  // namespace jitcast
