#pragma once

#include <mutex>

#include "base/private.hpp"
#include "base/warning.hpp"
#include "jitcast/settings.hpp"

namespace jitcast {

/// Of one call.
struct Progress {
  std::size_t done = 0;
  std::size_t total = 0;
};

/// The only way that the library speaks: the host's callbacks, one at a time. Thread-safe.
class JITCAST_PRIVATE Reporter {
 public:
  explicit Reporter(const Settings& settings)
      : on_explanation_(settings.on_explanation),
        on_warning_(settings.on_warning),
        on_progress_(settings.on_progress),
        quiet_(settings.log_level == LogLevel::Quiet) {}

  /// One warning for each kind. What would hold for every later kernel too is said once in a cache's life.
  /// A kind with a count and no message is one that another rank reports.
  void warn(const Warnings& warnings);
  void explain(std::string_view message);
  /// Adds to `progress` under the lock, so that the host never sees it fall.
  void advance(Progress& progress, std::size_t done, std::size_t more_to_do = 0);

 private:
  std::mutex mutex_;
  decltype(Settings::on_explanation) on_explanation_;
  decltype(Settings::on_warning) on_warning_;
  decltype(Settings::on_progress) on_progress_;
  bool quiet_;
  std::array<bool, Warnings::Kinds> muted_{};
};

}  // namespace jitcast
