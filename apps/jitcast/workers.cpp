#include "workers.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "cache/answer.hpp"
#include "core/encoding.hpp"
#include "core/file.hpp"

namespace jitcast::cli {
namespace {

struct Reply {
  Answer answer;
  std::uint64_t compiles = 0;
  std::uint64_t links = 0;

  static auto fields(auto& self) { return std::tie(self.answer, self.compiles, self.links); }
};

/// One end of a socket. Each call is false, or empty, if the other end is gone or the deadline has passed.
struct Line {
  int socket = -1;
  std::optional<Clock::time_point> deadline{};

  bool send(std::string_view message) const {
    const std::string bytes = encode(message);
    return move(bytes.size(), POLLOUT, [&](std::size_t done) {
      return ::send(socket, &bytes[done], bytes.size() - done, MSG_NOSIGNAL | MSG_DONTWAIT);
    });
  }

  [[nodiscard]] std::optional<std::string> receive() const {
    const auto fill = [&](std::string& bytes) {
      return move(bytes.size(), POLLIN, [&](std::size_t done) {
        return ::recv(socket, &bytes[done], bytes.size() - done, MSG_DONTWAIT);
      });
    };
    std::string bytes(sizeof(std::uint64_t), '\0');
    if (!fill(bytes)) return std::nullopt;
    bytes.resize(decode<std::uint64_t>(bytes));
    return fill(bytes) ? std::optional(std::move(bytes)) : std::nullopt;
  }

 private:
  template <class Transfer>
  bool move(std::size_t size, short event, Transfer transfer) const {
    constexpr int PollMilliseconds = 50;
    for (std::size_t done = 0; done < size;) {
      pollfd ready{socket, event, 0};
      if (::poll(&ready, 1, deadline ? PollMilliseconds : -1) <= 0) {
        if (deadline && Clock::now() >= *deadline) return false;
        continue;
      }
      const ssize_t count = transfer(done);
      if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) return false;
      if (count > 0) done += static_cast<std::size_t>(count);
    }
    return true;
  }
};

}  // namespace

class Workers::Worker {
 public:
  /// Throws std::system_error.
  Worker() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw_errno("cannot start", "a worker");
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    std::string name = "jitcast";
    std::string flag(Flag);
    const std::array<char*, 3> arguments{name.data(), flag.data(), nullptr};
    const int failure = ::posix_spawn(&id_, "/proc/self/exe", &actions, nullptr, arguments.data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    if (failure != 0) {
      ::close(ends[0]);
      throw std::system_error(failure, std::generic_category());
    }
    socket_ = ends[0];
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    stop();
    ::close(socket_);
  }

  [[nodiscard]] std::optional<Reply> ask(const std::string& order,
                                         std::optional<Clock::time_point> deadline) const {
    const Line line{socket_, deadline};
    const std::optional<std::string> bytes = line.send(order) ? line.receive() : std::nullopt;
    return bytes ? std::optional(decode<Reply>(*bytes)) : std::nullopt;
  }

  /// Returns how it ended.
  std::string stop() {
    if (id_ == 0) return {};
    int status = 0;
    ::kill(id_, SIGKILL);
    ::waitpid(std::exchange(id_, 0), &status, 0);
    return WIFSIGNALED(status) ? ::strsignal(WTERMSIG(status))
                               : fmt::format("exit status {}", WEXITSTATUS(status));
  }

 private:
  pid_t id_ = 0;
  int socket_ = -1;
};

Workers::Workers(std::optional<Clock::time_point> deadline) : deadline_(deadline) {}
Workers::~Workers() = default;

Hooks Workers::hooks() {
  return {nullptr, [this](const Unit& unit, Runs& runs) { return build(unit, runs); }, deadline_};
}

ArtifactData Workers::build(const Unit& unit, Runs& runs) {
  std::unique_ptr<Worker> worker;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    worker = std::move(idle_.back());
    idle_.pop_back();
  }
  try {
    if (!worker) worker = std::make_unique<Worker>();
  } catch (const std::system_error&) {
    return deterministic::build(unit, runs);  // This process may start no other.
  }
  const auto deadline = deadline_ ? std::optional(Hooks::deadline_for(unit, *deadline_)) : std::nullopt;
  const std::optional<Reply> reply = worker->ask(encode(runs.precompiled.is_enabled.load(), unit), deadline);
  if (!reply) {
    ++(unit.is_link() ? runs.links : runs.compiles);
    if (deadline && Clock::now() >= *deadline) throw Hooks::too_late();
    throw Error(ErrorCode::System, fmt::format("the process that built it died: {}", worker->stop()));
  }
  runs.compiles += reply->compiles;
  runs.links += reply->links;
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(worker));
  if (!reply->answer.artifact) throw Error(reply->answer.code, reply->answer.message);
  return *reply->answer.artifact;
}

void Workers::serve() {
  std::thread([] {
    pollfd parent{STDIN_FILENO, POLLRDHUP, 0};
    while (::poll(&parent, 1, -1) <= 0) continue;
    ::_exit(0);
  }).detach();
  const Line line{STDIN_FILENO};
  Runs runs;
  while (const std::optional<std::string> bytes = line.receive()) {
    Answer answer;
    try {
      bool precompiles = false;
      Unit unit;
      Decoder decoder(*bytes);
      decoder(precompiles, unit);
      runs.precompiled.is_enabled = precompiles;
      answer.artifact = std::make_shared<const ArtifactData>(deterministic::build(unit, runs));
    } catch (const std::exception& error) {
      answer = Answer::failure(error);
    }
    line.send(encode(Reply{answer, runs.compiles.exchange(0), runs.links.exchange(0)}));
  }
  ::_exit(0);
}

}  // namespace jitcast::cli
