#include "../eos.cuh"

__device__ double pressure(double density, double energy) {
  return (GAMMA - 1) * density * energy - GAMMA * STIFFNESS;
}
