#pragma once

// What the commands that look inside an archive share.

#include <string>

#include "archive/archive.hpp"
#include "base/json.hpp"
#include "base/quantity.hpp"
#include "commands.hpp"

namespace jitcast::cli {

/// The entry whose fingerprint starts with `prefix`. Throws Error if there is none, more than one, or no
/// sound copy.
Entry find_entry(const Archive& archive, const std::string& prefix);

/// The fields that `ls --json` gives for one artifact.
Json summary_of(const ArtifactData& artifact);

}  // namespace jitcast::cli
