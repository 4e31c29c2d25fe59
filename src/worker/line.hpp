#pragma once

// Messages between a host and a worker.
//
// A worker starts with two sockets. On its standard input, the host sends a mask of CPUs and an Order. The
// worker sends an empty message as soon as it sees that coming. Then it sends any number of Questions, each
// of which gets a Reply, and the Outcome. Its standard output and error carry whatever the tools print and,
// last of all, a NUL, the wait status with which they ended, a space and the ID of their parent. The host
// ends the worker by shutting that second socket down.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace jitcast::worker {

/// The first byte of a message from the worker.
enum class Subject : char { Question, Outcome };

/// One end of a socket. Each call is false, or empty, if the other end is gone.
struct Line {
  int socket = -1;
  /// Called with POLLIN or POLLOUT when the socket is not ready for that. It may throw.
  std::function<void(short event)> wait;

  [[nodiscard]] bool send(std::string_view message) const;
  [[nodiscard]] std::optional<std::string> receive() const;
};

}  // namespace jitcast::worker
