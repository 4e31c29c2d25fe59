// One stage of a time step of the heat equation. The host defines CELLS, the length of a periodic row, and
// WEIGHTS, those of the second derivative from the centre outwards. The loop unrolls, and each weight becomes
// a constant.

template <int Radius>
__global__ void diffuse(double* out, const double* base, const double* in, double factor, int rows) {
  constexpr double weights[Radius + 1] = {WEIGHTS};
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= CELLS || y >= rows) return;

  const long row = static_cast<long>(y + Radius) * CELLS;  // Radius rows of halo come first.
  double laplacian = 2 * weights[0] * in[row + x];
#pragma unroll
  for (int d = 1; d <= Radius; ++d) {
    laplacian += weights[d] * (in[row + (x + d) % CELLS] + in[row + (x + CELLS - d) % CELLS] +
                               in[row + x + d * CELLS] + in[row + x - d * CELLS]);
  }
  out[row + x] = base[row + x] + factor * laplacian;
}
