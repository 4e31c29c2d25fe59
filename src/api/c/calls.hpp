#pragma once

// What every function of the C API does with its arguments and its exceptions.

#include <string>
#include <string_view>

#include "base/private.hpp"
#include "jitcast/error.hpp"
#include "jitcast/jitcast.h"

namespace jitcast::c {

/// Inside a handler: keeps the exception's message for jitcast_last_error, and returns its status.
JITCAST_PRIVATE jitcast_status report_exception(const char* function) noexcept;

/// An argument that no C++ caller could have given. Its message gets the name of the C function.
class JITCAST_PRIVATE Misuse : public Error {
 public:
  explicit Misuse(const std::string& message) : Error(ErrorCode::Input, message) {}
};

template <class Body>
jitcast_status guarded(const char* function, Body body) noexcept {
  try {
    body();
    return JITCAST_OK;
  } catch (...) {
    return report_exception(function);
  }
}

template <class Value>
Value* given(Value* pointer, std::string_view name) {
  if (pointer == nullptr) throw Misuse(std::string(name) + " is null");
  return pointer;
}

/// `guarded`, for a body that returns the function's one output.
template <class Value, class Body>
jitcast_status produce(const char* function, Value* output, Body body) noexcept {
  return guarded(function, [&] {
    *given(output, "the output") = {};
    *output = body();
  });
}

}  // namespace jitcast::c
