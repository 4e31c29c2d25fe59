#include <grid.cuh>

extern "C" __global__ void smooth(const float* in, float* out, int cells) {
  const int i = thread_index();
  if (i < RADIUS || i >= cells - RADIUS) return;
  float sum = 0;
#pragma unroll
  for (int offset = -RADIUS; offset <= RADIUS; ++offset) sum += in[i + offset];
  out[i] = sum / (2 * RADIUS + 1);
}
