#pragma once

#include <cstddef>

namespace jitcast::test {

/// The calls of operator new so far, in a program that links allocations.cpp.
std::size_t allocations_of_this_thread();

}  // namespace jitcast::test
