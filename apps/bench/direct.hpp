#pragma once

#include <string>

#include "jitcast/request.hpp"

namespace jitcast {

/// The cubin that NVRTC makes when it is left to find the headers on disk: no sealing and no cache.
/// The benchmark's floor, and the tests' reference. Throws Error.
std::string compile_directly(const Request& request);

}  // namespace jitcast
