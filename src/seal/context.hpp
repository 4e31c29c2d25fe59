#pragma once

#include "seal/toolkit.hpp"
#include "seal/witnesses.hpp"

namespace jitcast {

/// What sealing any piece of one request needs.
struct SealContext {
  const Toolkit& toolkit;
  Witnesses& witnesses;
  Inquiry& inquiry;

  [[nodiscard]] FileView& files() const { return inquiry.files; }
};

}  // namespace jitcast
