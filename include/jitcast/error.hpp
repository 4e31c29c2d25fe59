#pragma once

#include <stdexcept>
#include <string>

namespace jitcast {

enum class ErrorCode {
  Input = 1,    ///< The request is wrong: a missing source, a refused option, an unknown architecture.
  Compile = 2,  ///< The compiler or linker rejected the code. The message holds its log.
  Toolkit = 3,  ///< NVRTC or nvJitLink was not found or could not be loaded.
  System = 4,   ///< MPI or the operating system failed.
};

/// The one exception that jitcast throws. The message says what failed and where.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace jitcast
