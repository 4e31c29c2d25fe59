#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "cache/hooks.hpp"

namespace jitcast::cli {

/// Builds units in copies of this program, started as they are needed. NVRTC parses one program at a time in
/// a process, and only killing it can end a compile. Thread-safe.
class Workers {
 public:
  /// The program's only argument when it is a worker.
  static constexpr std::string_view Flag = "--internal-worker";

  explicit Workers(std::optional<Clock::time_point> deadline);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// They refer to this object.
  Hooks hooks();

  /// A worker's whole life. It ends with its parent, even in mid-compile.
  [[noreturn]] static void serve();

 private:
  class Worker;

  ArtifactData build(const Unit& unit, Runs& runs);

  std::optional<Clock::time_point> deadline_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
};

}  // namespace jitcast::cli
