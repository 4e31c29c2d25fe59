#include <gas.cuh>

// The Euler flux of density, momentum and energy, each stored as `cells` values in a row.
template <class Real>
__global__ void flux(const Real* state, Real* out, int cells) {
  const int i = thread_index();
  if (i >= cells) return;
  const Real density = state[i], momentum = state[cells + i], energy = state[2 * cells + i];
  const Real p = pressure(density, momentum, energy);
  out[i] = momentum;
  out[cells + i] = momentum * momentum / density + p;
  out[2 * cells + i] = (energy + p) * momentum / density;
}
