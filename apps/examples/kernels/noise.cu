#include <curand_kernel.h>

#include <grid.cuh>

extern "C" __global__ void noise(unsigned long long seed, float* out) {
  curandStatePhilox4_32_10_t state;
  curand_init(seed, thread_index(), 0, &state);
  out[thread_index()] = curand_normal(&state);
}
