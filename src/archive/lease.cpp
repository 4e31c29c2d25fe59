#include "archive/lease.hpp"

#include <fmt/format.h>

#include "core/environment.hpp"
#include "core/quantity.hpp"

namespace jitcast {

std::chrono::milliseconds choose_lease(std::chrono::milliseconds setting, std::string& problem) {
  using namespace std::chrono_literals;
  constexpr auto Default = 10s;
  const bool is_set = setting.count() != 0;
  const std::string text = variable("JITCAST_LEASE");
  if (!is_set && text.empty()) return Default;
  const auto lease =
      is_set ? setting : parse_duration(text).value_or(parse_duration(text + "s").value_or(0s));
  if (lease >= 100ms && lease <= 1h) return lease;
  problem = fmt::format("{} is not a time from 0.1s to 1h; the lease stays at {}s",
                        is_set ? fmt::format("a lease of {} ms", setting.count()) : "JITCAST_LEASE=" + text,
                        Default.count());
  return Default;
}

}  // namespace jitcast
