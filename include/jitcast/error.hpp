#pragma once

#include <stdexcept>
#include <string>

#include "jitcast/export.h"

namespace jitcast {

enum class ErrorCode {
  Input = 1,    ///< The request is wrong: a missing source, a refused option, an unknown architecture.
  Compile = 2,  ///< The compiler or linker rejected the code. The message holds its log.
  Toolkit = 3,  ///< NVRTC or nvJitLink was not found or could not be loaded.
  System = 4,   ///< MPI or the operating system failed.
  Driver = 5,   ///< There is no CUDA driver or no device, or the driver refused a call.
};

/// The one exception that jitcast throws. The message says what failed and where.
class JITCAST_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace jitcast
