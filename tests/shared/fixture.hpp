#pragma once

// The tests of this folder run on a local disk and, inside `tests/cluster --gluster`, through three caching
// clients of one volume.

#include <chrono>
#include <cstdlib>
#include <optional>
#include <vector>

#include "support/child.hpp"
#include "support/kernels.hpp"
#include "support/samples.hpp"

namespace jitcast::test {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

class SharedArchive : public testing::Test {
 protected:
  static constexpr int Clients = 3;

  SharedArchive();

  /// The archive as one client sees it. Any number stands for a client.
  [[nodiscard]] fs::path archive(int client = 0) const;
  [[nodiscard]] bool on_gluster() const { return cluster_ != nullptr; }
  /// From here on, `archive` is a new one.
  void start_afresh() { ++generation_; }
  /// A part of the path of every file of the archive.
  [[nodiscard]] std::string archive_name() const;

  Settings settings(int client = 0, std::chrono::milliseconds lease = 30s);
  /// Gets `storing(value)` for each value, and expects the right code.
  static Counters run_job(const Settings& settings, const std::vector<int>& values);

  void slow_down_compiles(std::chrono::milliseconds delay);
  /// Of all processes, once they have ended.
  [[nodiscard]] std::vector<NvrtcRun> compiles() const;

  std::vector<std::string> warnings;
  Scratch local;

 private:
  const char* cluster_ = std::getenv("CLUSTER");
  Scratch shared_;
  int generation_ = 0;
  ScopedVariable log_;
  std::optional<ScopedVariable> delay_;
};

}  // namespace jitcast::test
