#pragma once

#include "base/private.hpp"
#include "jitcast/settings.hpp"
#include "unit/served.hpp"

namespace jitcast {

/// Writes what it sees to the folder `settings.record`; null if that is empty. `settings` are a Config's.
///
/// Any number of processes may share the folder. The first writes manifest.toml, and each later call that has
/// more writes a file which that includes. No file is ever changed, and its name follows from its contents,
/// so equal requests make the same files however many ranks ask.
JITCAST_PRIVATE Observer recorder_for(const Settings& settings);

}  // namespace jitcast
