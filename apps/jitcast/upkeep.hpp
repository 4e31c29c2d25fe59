#pragma once

// What `verify`, `pack`, `gc` and `stats` share.

#include <string>

#include "archive/upkeep/survey.hpp"
#include "base/json.hpp"
#include "commands.hpp"

namespace jitcast::cli {

/// Empty if there is an archive, or an empty folder. Throws Error if it is not a folder.
std::string why_missing(const Folder& folder);
/// Says that on stderr.
void mention_if_missing(const Folder& folder);

/// Prints the findings, and then `json` with them or else `text`.
ExitStatus conclude(const CommonArguments& common, const upkeep::Walk& walk, Json json,
                    const std::string& text);

Json json_of(const upkeep::Totals& totals);
/// "12 kernels, 1.5 MiB, in 1 pack and 2 loose files".
std::string text_of(const upkeep::Totals& totals);

}  // namespace jitcast::cli
