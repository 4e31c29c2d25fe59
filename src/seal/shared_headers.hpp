#pragma once

#include <string>
#include <vector>

#include "request/snapshot.hpp"
#include "unit/unit.hpp"

namespace jitcast {

/// If two of `pieces` include a header that names a macro on which they differ, a warning about that; else
/// nothing. A link keeps one copy of the header's inline functions, and one source reads it once. `inputs`
/// has each piece sealed on its own. Throws Error if one source would give them one copy of what is each
/// one's own.
std::string doubt_about_shared_headers(const std::vector<const Piece*>& pieces,
                                       const std::vector<LinkInput>& inputs, bool as_one_source);

}  // namespace jitcast
