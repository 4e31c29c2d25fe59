#include "toolchain/worker.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "base/encoding.hpp"
#include "worker/line.hpp"

namespace jitcast {
namespace {

constexpr int PollMilliseconds = 50;
constexpr std::size_t KeptRemarks = 1000;

WorkerSockets spawn_or_refuse(const Environment& environment) try {
  return spawn_worker(environment);
} catch (const std::system_error& error) {
  throw NoWorker(error.what());
}

/// Empty on a machine with more CPUs than a mask holds. The worker then keeps those that it has.
std::string mask_of_cpus() {
  cpu_set_t cpus{};
  if (::sched_getaffinity(0, sizeof cpus, &cpus) != 0) return {};
  return {reinterpret_cast<const char*>(&cpus), sizeof cpus};
}

/// As the first process of a container does. The keeper is then its child after all.
bool adopts_orphans() {
  int is_subreaper = 0;
  ::prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  return is_subreaper != 0 || ::getpid() == 1;
}

std::string cause_of(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exit status {}", WEXITSTATUS(status));
  const int number = WTERMSIG(status);
  return fmt::format("{}{}", ::strsignal(number),
                     number == SIGKILL || number == SIGABRT ? ", perhaps for lack of memory" : "");
}

}  // namespace

Worker::Worker(const Environment& environment) : sockets_(spawn_or_refuse(environment)) {}

Worker::~Worker() {
  if (!sockets_.remarks.is_ours()) return;
  ::shutdown(sockets_.remarks.number(), SHUT_WR);
  wait_for_the_end();
  const std::size_t mark = remarks_.find(' ', remarks_.rfind('\0'));
  const pid_t keeper = mark == std::string::npos ? 0 : std::atoi(&remarks_[mark]);
  if (has_ended_ && keeper > 0 && adopts_orphans()) ::waitpid(keeper, nullptr, 0);
}

void Worker::hear_remarks() {
  std::array<char, 4096> heard{};
  const ssize_t count = ::recv(sockets_.remarks.number(), heard.data(), heard.size(), MSG_DONTWAIT);
  has_ended_ = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
  if (count > 0) remarks_.append(heard.data(), static_cast<std::size_t>(count));
  if (remarks_.size() > KeptRemarks) remarks_.erase(0, remarks_.size() - KeptRemarks);
}

/// Not for long: a process may be stuck in the kernel. The keeper's last remark comes when the tools are
/// gone.
void Worker::wait_for_the_end() {
  const Clock::time_point last = Clock::now() + std::chrono::seconds(2);
  while (!has_ended_ && Clock::now() < last) {
    pollfd remarks{sockets_.remarks.number(), POLLIN, 0};
    if (::poll(&remarks, 1, PollMilliseconds) > 0) hear_remarks();
  }
}

void Worker::wait(short event, Timer& timer) {
  std::array<pollfd, 2> both{
      {{sockets_.orders.number(), event, 0}, {has_ended_ ? -1 : sockets_.remarks.number(), POLLIN, 0}}};
  ::poll(both.data(), both.size(), PollMilliseconds);
  if (both[1].revents != 0) hear_remarks();
  // A fork of the host at the wrong instant has the worker's end of the orders open too.
  if (both[0].revents == 0 && remarks_.find('\0') != std::string::npos)
    ::shutdown(sockets_.orders.number(), SHUT_RDWR);
  timer.check();
}

void Worker::explain_its_end(bool had_begun) {
  wait_for_the_end();
  const std::size_t mark = remarks_.rfind('\0');
  const std::string printed = printable(trim(std::string_view(remarks_).substr(0, mark)), true);
  const int status = mark == std::string::npos ? SIGKILL : std::atoi(&remarks_[mark + 1]);
  const bool never_ran = mark == std::string::npos && !printed.empty();
  if (!had_begun && (!is_new_ || never_ran)) throw NoWorker(printed);
  throw Error(ErrorCode::System, fmt::format("the process that built it died: {}{}{}", cause_of(status),
                                             printed.empty() ? "" : "\n", printed));
}

worker::Outcome Worker::run(const worker::Order& order, Timer& timer, const Replier& replier) {
  is_sound_ = false;
  if (!sockets_.orders.is_ours() || !sockets_.remarks.is_ours()) throw NoWorker("its sockets were closed");
  remarks_.clear();
  const worker::Line line{sockets_.orders.number(), [&](short event) { wait(event, timer); }};
  bool is_sent = line.send(encode(mask_of_cpus(), order));
  const bool has_begun = line.receive().has_value();
  for (;; timer.check()) {
    const std::optional<std::string> message = is_sent && has_begun ? line.receive() : std::nullopt;
    if (!message) explain_its_end(has_begun);
    const std::string_view rest = std::string_view(*message).substr(sizeof(worker::Subject));
    if (decode<worker::Subject>(*message) == worker::Subject::Outcome) {
      is_sound_ = true;
      is_new_ = false;
      return decode<worker::Outcome>(rest);
    }
    is_sent = line.send(encode(replier(decode<Question>(rest))));
  }
}

}  // namespace jitcast
