#include "support/allocations.hpp"

#include <dlfcn.h>

namespace {

thread_local std::size_t count = 0;

}  // namespace

std::size_t jitcast::test::allocations_of_this_thread() { return count; }

// NOLINTNEXTLINE(misc-new-delete-overloads): it hands on to the usual one, which may be a sanitizer's.
void* operator new(std::size_t size) {
  static const auto usual = reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_NEXT, "_Znwm"));
  ++count;
  return usual(size);
}
