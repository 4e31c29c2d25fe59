#include "api/c/calls.hpp"

#include <new>
#include <utility>

namespace jitcast::c {
namespace {

static_assert(JITCAST_ERROR_INPUT == static_cast<int>(ErrorCode::Input) &&
              JITCAST_ERROR_COMPILE == static_cast<int>(ErrorCode::Compile) &&
              JITCAST_ERROR_TOOLKIT == static_cast<int>(ErrorCode::Toolkit) &&
              JITCAST_ERROR_SYSTEM == static_cast<int>(ErrorCode::System) &&
              JITCAST_ERROR_DRIVER == static_cast<int>(ErrorCode::Driver));

// Plain pointers, because a call may fail in an atexit handler, after the thread's objects have gone.
thread_local const char* last_error = "";
thread_local std::string* kept = nullptr;

struct FreesKept {
  ~FreesKept() {
    last_error = "";
    delete std::exchange(kept, nullptr);
  }
};

jitcast_status keep(ErrorCode code, const char* function, const char* message) noexcept {
  thread_local const FreesKept at_the_end;
  try {
    if (kept == nullptr) kept = new std::string;
    *kept = function == nullptr ? message : std::string(function) + ": " + message;
    last_error = kept->c_str();
  } catch (const std::bad_alloc&) {
    last_error = "memory ran out";
  }
  return static_cast<jitcast_status>(code);
}

}  // namespace

jitcast_status report_exception(const char* function) noexcept {
  try {
    throw;
  } catch (const Misuse& error) {
    return keep(error.code(), function, error.what());
  } catch (const Error& error) {
    return keep(error.code(), nullptr, error.what());
  } catch (const std::exception& error) {
    return keep(ErrorCode::System, function, error.what());
  } catch (...) {
    return keep(ErrorCode::System, function, "an unknown exception");
  }
}

}  // namespace jitcast::c

const char* jitcast_last_error() { return jitcast::c::last_error; }
