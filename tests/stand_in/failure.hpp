#pragma once

// The build hides symbols by default; a definition takes its visibility from these declarations.
#pragma GCC visibility push(default)
#include <cuda.h>
// CUDA 13 still exports this function, but no longer declares it.
// NOLINTNEXTLINE(readability-identifier-naming, readability-redundant-declaration)
extern "C" CUresult cuCtxCreate_v2(CUcontext* context, unsigned flags, CUdevice device);
#pragma GCC visibility pop

#include <stdexcept>
#include <string>

namespace stand_in {

/// Ends the driver call in progress, which then returns `code`.
struct Failure : std::runtime_error {
  Failure(CUresult result, const std::string& why) : std::runtime_error(why), code(result) {}
  CUresult code;
};

inline void require(bool holds, CUresult code, const char* why) {
  if (!holds) throw Failure(code, why);
}

}  // namespace stand_in
