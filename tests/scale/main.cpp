// Simulates one job, and prints a line of figures:
//
//   compiles, and the distinct fingerprints among them;
//   the largest and the median of a rank's messages, of their bytes, and of its peak heap;
//   the seconds until the last rank had its cache, and until the last had its kernels.

#include <fmt/format.h>
#include <mpi.h>
#include <xbt/xbt_os_time.h>

#include <algorithm>
#include <set>
#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <stdexcept>

#include "rank.hpp"

namespace jitcast::scale {
namespace {

namespace s4u = simgrid::s4u;

constexpr std::array Configuration{
    "contexts/stack-size:256",
    "network/model:CM02",  // Latency and bandwidth as the platform gives them, with no correction for TCP.
    "network/crosstraffic:no",
    "smpi/simulate-computation:no",
    "smpi/bcast:binomial_tree",
    "smpi/reduce:binomial",
    "smpi/iprobe:0",  // The collective's own sleeps move the clock.
    "smpi/test:0"};

void simulate(const Workload& workload, int ranks_per_node, std::vector<Outcome>& outcomes) {
  xbt_log_control_set("root.thresh:warning");
  const s4u::Engine engine("jitcast-scale");
  SMPI_init();
  for (const char* setting : Configuration) s4u::Engine::set_config(setting);
  engine.load_platform(JITCAST_PLATFORM);
  SMPI_app_instance_register("job", nullptr, static_cast<int>(outcomes.size()));
  for (int rank = 0; Outcome & outcome : outcomes) {
    s4u::Host* host = engine.host_by_name("node" + std::to_string(rank / ranks_per_node));
    const s4u::ActorPtr actor = s4u::Actor::init(std::to_string(rank), host);
    actor->set_property("instance_id", "job");
    actor->set_property("rank", std::to_string(rank));
    actor->start([&workload, rank, &outcome] { run_rank(workload, rank, outcome); });
    ++rank;
  }
  engine.run();
  SMPI_finalize();
}

std::string largest_and_median(const std::vector<Outcome>& outcomes, std::size_t Meter::*figure) {
  std::vector<std::size_t> values;
  values.reserve(outcomes.size());
  for (const Outcome& outcome : outcomes) values.push_back(outcome.meter.*figure);
  std::sort(values.begin(), values.end());
  return fmt::format("{} {}", values.back(), values[values.size() / 2]);
}

/// Throws if a rank failed.
void report(const std::vector<Outcome>& outcomes) {
  std::size_t compiles = 0;
  std::set<Fingerprint> fingerprints;
  double constructed = 0;
  double served = 0;
  for (int rank = 0; const Outcome& outcome : outcomes) {
    if (!outcome.problem.empty()) throw std::runtime_error(fmt::format("rank {}: {}", rank, outcome.problem));
    if (outcome.served == 0) throw std::runtime_error(fmt::format("rank {} did not finish", rank));
    compiles += outcome.compiled.size();
    fingerprints.insert(outcome.compiled.begin(), outcome.compiled.end());
    constructed = std::max(constructed, outcome.constructed);
    served = std::max(served, outcome.served);
    ++rank;
  }
  fmt::print("{} {} {} {} {} {:.6f} {:.6f}\n", compiles, fingerprints.size(),
             largest_and_median(outcomes, &Meter::messages), largest_and_median(outcomes, &Meter::bytes),
             largest_and_median(outcomes, &Meter::peak_heap), constructed, served);
}

}  // namespace
}  // namespace jitcast::scale

// SMPI reads the thread's CPU clock around each call, even when it simulates no computation. Those system
// calls would be a third of a run.
void xbt_os_threadtimer_start(xbt_os_timer_t) {}
void xbt_os_threadtimer_stop(xbt_os_timer_t) {}

int main(int argc, char** argv) try {
  using namespace jitcast::scale;
  const auto number = [&](int at) { return std::atoi(argv[at]); };
  if (argc != 5 || number(2) < 2 || number(3) < 1 || number(4) < 0) {
    std::fputs("usage: jitcast-scale FOLDER RANKS RANKS_PER_NODE OWN_KERNELS\n", stderr);
    return 2;
  }
  const Workload workload{std::filesystem::absolute(argv[1]), number(4)};
  workload.write_sources();
  // Never freed: the library's statics, which go after main, hold blocks that were charged to a rank.
  static auto& outcomes = *new std::vector<Outcome>(static_cast<std::size_t>(number(2)));
  simulate(workload, number(3), outcomes);
  report(outcomes);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "jitcast-scale: %s\n", error.what());
  return 1;
}
