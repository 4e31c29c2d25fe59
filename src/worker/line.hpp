#pragma once

// Messages between a host and a worker.
//
// A worker starts with two sockets. On its standard input, the host sends a mask of CPUs and an Order. The
// worker sends an empty message as soon as it sees that coming, and then the Outcome. Its standard output and
// error carry whatever the tools print and, last of all, a NUL and the wait status with which they ended. The
// host ends the worker by shutting that second socket down.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace jitcast::worker {

/// One end of a socket. Each call is false, or empty, if the other end is gone.
struct Line {
  int socket = -1;
  /// Called with POLLIN or POLLOUT when the socket is not ready for that. It may throw.
  std::function<void(short event)> wait;

  [[nodiscard]] bool send(std::string_view message) const;
  [[nodiscard]] std::optional<std::string> receive() const;
};

}  // namespace jitcast::worker
