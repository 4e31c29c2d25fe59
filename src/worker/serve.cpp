#include "worker/serve.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <chrono>

#include "core/deep_stack.hpp"
#include "core/encoding.hpp"
#include "worker/line.hpp"
#include "worker/order.hpp"
#include "worker/watch.hpp"

namespace jitcast::worker {
namespace {

using namespace std::chrono_literals;

// How long the compiler's memory is held for another order.
constexpr std::chrono::milliseconds Idle = 5s;
constexpr std::chrono::milliseconds IdleWithFile = 60s;

bool is_ready(short event, std::chrono::milliseconds longest = -1ms) {
  pollfd orders{STDIN_FILENO, event, 0};
  return ::poll(&orders, 1, static_cast<int>(longest.count())) > 0;
}

std::optional<Order> take_order(const Line& line) {
  const std::optional<std::string> bytes = line.receive();
  if (!bytes) return std::nullopt;
  std::string cpus;
  Order order;
  Decoder decoder(*bytes);
  decoder(cpus, order);
  ::sched_setaffinity(0, cpus.size(), reinterpret_cast<const cpu_set_t*>(cpus.data()));
  return order;
}

void take_orders() {
  const Line line{STDIN_FILENO, [](short event) { is_ready(event); }};
  bool has_file = false;
  for (auto idle = -1ms; is_ready(POLLIN, idle) && line.send({}); idle = has_file ? IdleWithFile : Idle) {
    const std::optional<Order> order = take_order(line);
    if (!order) return;
    Outcome outcome = carry_out(*order);
    for (const std::string& file : take_files_read()) {
      if (file != order->file_to_keep)
        outcome.taint = "the compiler read " + file + ", which jitcast's search for its headers had missed";
    }
    if (outcome.status == 0 && !order->file_to_keep.empty()) {
      if (const int file = ::open(order->file_to_keep.c_str(), O_RDONLY); file >= 0) {
        outcome.kept_file = "/proc/self/fd/" + std::to_string(file);
        has_file = true;
      }
    }
    if (!line.send(encode(outcome))) return;
  }
}

}  // namespace

void serve() {
  if (memory_is_tight()) {
    // As plain NVRTC does: the main thread's stack takes only the room that it uses.
    rlimit stack{};
    ::getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = stack.rlim_max;
    ::setrlimit(RLIMIT_STACK, &stack);
  }
  run_on_deep_stack(take_orders);
}

}  // namespace jitcast::worker
