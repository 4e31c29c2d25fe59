#include "worker/line.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/encoding.hpp"

namespace jitcast::worker {
namespace {

template <class Transfer>
bool move(const Line& line, std::size_t size, short event, Transfer transfer) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = transfer(done);
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
      line.wait(event);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

bool Line::send(std::string_view message) const {
  const auto put = [&](std::string_view bytes) {
    return move(*this, bytes.size(), POLLOUT, [&](std::size_t done) {
      return ::send(socket, &bytes[done], bytes.size() - done, MSG_NOSIGNAL | MSG_DONTWAIT);
    });
  };
  return put(encode(std::uint64_t{message.size()})) && put(message);
}

std::optional<std::string> Line::receive() const {
  const auto fill = [&](std::string& bytes) {
    return move(*this, bytes.size(), POLLIN, [&](std::size_t done) {
      return ::recv(socket, &bytes[done], bytes.size() - done, MSG_DONTWAIT);
    });
  };
  std::string bytes(sizeof(std::uint64_t), '\0');
  if (!fill(bytes)) return std::nullopt;
  bytes.resize(decode<std::uint64_t>(bytes));
  return fill(bytes) ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace jitcast::worker
