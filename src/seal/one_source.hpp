#pragma once

// A kernel and its fragments as one translation unit. In both lists, the kernel comes first.

#include <string>
#include <vector>

#include "request/snapshot.hpp"
#include "seal/context.hpp"
#include "unit/unit.hpp"

namespace jitcast {

/// Empty if `seal_as_one_source` would give each piece the options and headers that it has. `inputs` has each
/// piece sealed on its own.
std::string why_not_one_source(const std::vector<const Piece*>& pieces, const std::vector<LinkInput>& inputs);

/// The fragments and then the kernel, each with its own macros and its own search for headers. Throws Error.
Unit seal_as_one_source(std::vector<const Piece*> pieces, std::vector<LinkInput> inputs,
                        const SealContext& context);

}  // namespace jitcast
