#pragma once

// Watching a compiler for what it asks about its headers.

#include <functional>

#include "unit/witness.hpp"

namespace jitcast {

/// Answers a question that the unit does not, and returns a witness that ends with it. It may throw.
using Finder = std::function<const Witness&(const Question&)>;

/// How far the compiler goes. Each sees all that the one before it does, and takes longer.
enum class Depth {
  Directives,
  Text,  ///< It also expands the macros in the code, and so meets a __has_include there.
  Compile,
};

enum class Listing {
  Done,         ///< Even if the source has an error: the compile will stop there too, and report it.
  Unsupported,  ///< The compiler did not stop at that depth as it was told to.
  Unwatched,    ///< No worker can start.
};

}  // namespace jitcast
