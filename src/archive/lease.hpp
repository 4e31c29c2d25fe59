#pragma once

#include <chrono>
#include <string>

namespace jitcast {

/// `setting`; if that is zero, $JITCAST_LEASE; else the default. A lease that cannot be used gives the
/// default too, and sets `problem`.
std::chrono::milliseconds choose_lease(std::chrono::milliseconds setting, std::string& problem);

}  // namespace jitcast
