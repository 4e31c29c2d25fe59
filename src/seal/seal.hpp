#pragma once

#include "core/request_data.hpp"
#include "core/unit.hpp"
#include "seal/file_cache.hpp"
#include "seal/toolkit.hpp"

namespace jitcast {

/// Resolves every include of `request`, so that the compiler needs nothing but the unit. Throws Error.
Unit seal(const RequestData& request, const ToolkitChoice& choice, FileView& files);

}  // namespace jitcast
