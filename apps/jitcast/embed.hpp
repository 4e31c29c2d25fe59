#pragma once

#include <string>
#include <string_view>

#include "request/snapshot.hpp"

namespace jitcast::cli {

/// Throws Error unless `name` can name a C++ function.
void check_embed_name(std::string_view name);

/// A C++ source whose function `name` returns `image` as a Fragment. It declares the target and the
/// floating-point options of `built`, so that a kernel which disagrees is refused.
std::string embedding_source(std::string_view name, std::string_view image, const Snapshot& built);

}  // namespace jitcast::cli
