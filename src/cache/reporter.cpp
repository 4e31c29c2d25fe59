#include "cache/reporter.hpp"

#include <fmt/format.h>

#include <cstdio>

#include "base/text.hpp"

namespace jitcast {
namespace {

/// An exception from the host's callback would take this rank out of a collective.
template <class Callback, class... Arguments>
void call(const Callback& callback, const Arguments&... arguments) {
  try {
    callback(arguments...);
  } catch (...) {
    return;
  }
}

}  // namespace

void Reporter::warn(const Warnings& warnings) {
  const std::lock_guard lock(mutex_);
  for (std::size_t kind = 0; kind < Warnings::Kinds; ++kind) {
    const std::uint64_t count = warnings.count.at(kind);
    if (count == 0 || muted_.at(kind)) continue;
    muted_.at(kind) =
        static_cast<Trouble>(kind) != Trouble::Damaged && static_cast<Trouble>(kind) != Trouble::Slow;
    std::string message = printable(warnings.first.at(kind));
    if (message.empty()) continue;
    if (count > 1) message += fmt::format(" (and {} more like this)", count - 1);
    if (on_warning_) {
      call(on_warning_, message);
    } else if (!quiet_) {
      std::fprintf(stderr, "jitcast: warning: %s\n", message.c_str());
    }
  }
}

void Reporter::explain(std::string_view message) {
  const std::lock_guard lock(mutex_);
  if (on_explanation_) return call(on_explanation_, printable(message));
  std::fprintf(stderr, "jitcast: %s\n", printable(message).c_str());
}

void Reporter::advance(Progress& progress, std::size_t done, std::size_t more_to_do) {
  const std::lock_guard lock(mutex_);
  progress.done += done;
  progress.total += more_to_do;
  if (on_progress_ && done + more_to_do > 0) call(on_progress_, progress.done, progress.total);
}

}  // namespace jitcast
