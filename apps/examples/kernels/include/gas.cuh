#pragma once

#include "grid.cuh"

template <class Real>
__device__ Real pressure(Real density, Real momentum, Real energy) {
  return Real(GAMMA - 1) * (energy - momentum * momentum / (2 * density));
}
