#pragma once

#include <mutex>

#include "core/warning.hpp"
#include "jitcast/settings.hpp"

namespace jitcast {

/// The only way that the library speaks: the host's callbacks, one at a time. Thread-safe.
class Reporter {
 public:
  explicit Reporter(const Settings& settings)
      : on_warning_(settings.on_warning), on_progress_(settings.on_progress) {}

  /// One warning for each kind. What would hold for every later kernel too is said once in a cache's life.
  /// A kind with a count and no message is one that another rank reports.
  void warn(const Warnings& warnings);
  /// Adds `step` to `done` under the lock, so that the host never sees it fall.
  void advance(std::size_t& done, std::size_t step, std::size_t total);

 private:
  std::mutex mutex_;
  decltype(Settings::on_warning) on_warning_;
  decltype(Settings::on_progress) on_progress_;
  std::array<bool, Warnings::Kinds> muted_{};
};

}  // namespace jitcast
