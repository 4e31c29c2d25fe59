#pragma once

// From pieces to the units that NVRTC compiles. Each `seal_` function throws Error.

#include <string>
#include <vector>

#include "core/snapshot.hpp"
#include "core/unit.hpp"
#include "seal/file_cache.hpp"
#include "seal/toolkit.hpp"

namespace jitcast {

Unit seal_source(const Piece& piece, const Toolkit& toolkit, FileView& files);

/// As LTO-IR, without the options that only the linker heeds, so that links which differ in those share it.
Unit seal_for_link(Piece piece, const Toolkit& toolkit, FileView& files);

/// As `seal_for_link`, and without the macros that it cannot be using.
Unit seal_fragment(const Piece& piece, const Toolkit& toolkit, FileView& files);

/// Empty if `seal_as_one_source` would give each piece the options that it has.
std::string why_not_one_source(const Piece& kernel, const std::vector<const Piece*>& fragments);

/// The fragments and then the kernel, each with its own macros and its own search for headers.
Unit seal_as_one_source(const Piece& kernel, const std::vector<const Piece*>& fragments,
                        const Toolkit& toolkit, FileView& files);

}  // namespace jitcast
