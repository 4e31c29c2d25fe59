#pragma once

#include "worker/view.hpp"

namespace jitcast::worker {

/// While this lives, the compiler's file calls go to a view. There is at most one.
class Watch {
 public:
  explicit Watch(View& view);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();
};

}  // namespace jitcast::worker
