#include "base/cpus.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <fstream>
#include <thread>

namespace jitcast {
namespace {

constexpr std::int64_t DefaultMost = 16;
constexpr std::int64_t BytesForOne = std::int64_t{512} << 20U;  // A kernel on CUB takes about 250 MB.

/// 0 if the file is absent or says "max", and negative for the -1 of version 1.
std::int64_t number_in(std::istream&& file) {
  std::int64_t number = 0;
  file >> number;
  return number;
}

std::int64_t room_in_memory(const std::string& path) {
  const std::int64_t bytes = number_in(std::ifstream(path));
  return bytes > 0 ? bytes / BytesForOne : DefaultMost;
}

std::int64_t room_in_quota(std::int64_t quota, std::int64_t period) {
  return quota > 0 && period > 0 ? (quota + period - 1) / period : DefaultMost;
}

/// `controllers` is empty in version 2.
std::int64_t room_in_group(const std::string& folder, const std::string& controllers) {
  if (controllers == "memory") return room_in_memory(folder + "/memory.limit_in_bytes");
  if (!controllers.empty()) {
    return room_in_quota(number_in(std::ifstream(folder + "/cpu.cfs_quota_us")),
                         number_in(std::ifstream(folder + "/cpu.cfs_period_us")));
  }
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::ifstream(folder + "/cpu.max") >> quota >> period;
  return std::min(room_in_memory(folder + "/memory.max"), room_in_quota(quota, period));
}

}  // namespace

unsigned compiles_that_fit(const std::string& root) {
  std::int64_t room = DefaultMost;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string controllers;
  std::string path;
  for (std::string id; std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
                       std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory" && controllers != "cpu" &&
        controllers != "cpu,cpuacct")
      continue;
    std::string mount = root + "/sys/fs/cgroup/";
    mount += controllers;
    // A limit on any ancestor holds too: Slurm's is on the job or the step, and not on the task.
    for (;; path.resize(path.rfind('/'))) {
      room = std::min(room, room_in_group(mount + path, controllers));
      if (path.find('/') == std::string::npos) break;
    }
  }
  return static_cast<unsigned>(std::max<std::int64_t>(room, 1));
}

unsigned compile_limit(unsigned setting, const cpu_set_t& cpus) {
  if (setting > 0) return setting;
  // Not initialized by the call: the child of a fork would wait for ever for a thread that was in it.
  static std::atomic<unsigned> known = 0;
  const unsigned room = known > 0 ? known.load() : known = compiles_that_fit();
  const auto count = static_cast<unsigned>(CPU_COUNT(&cpus));
  // The set is empty on a machine with more CPUs than it can hold.
  return std::clamp(count > 0 ? count : std::thread::hardware_concurrency(), 1U, room);
}

}  // namespace jitcast
