#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "archive/upkeep/walk.hpp"

namespace jitcast::upkeep {

/// The files that writers and claimants, alive or dead, have under way. Those of one claim form one group.
using Unfinished = std::map<std::string, std::vector<Listed>>;

Unfinished find_unfinished(Walk& walk);

/// The unfinished files of the dead: they have not changed for an hour by the writer's clock, which may be
/// wrong, and do not while this call watches them for a lease. It sleeps only if there are such.
std::vector<Listed> find_debris(Walk& walk, std::chrono::nanoseconds lease);

}  // namespace jitcast::upkeep
