// One Lax-Friedrichs step of the 1D Euler equations. Each block also gives its largest pressure.

#include <cub/block/block_reduce.cuh>

#include "eos.cuh"

struct Cell {
  double density, momentum, energy;
};

__device__ double pressure_in(Cell u) {
  const double speed = u.momentum / u.density;
  return pressure(u.density, u.energy / u.density - 0.5 * speed * speed);
}

__device__ Cell flux(Cell u) {
  const double speed = u.momentum / u.density;
  const double p = pressure_in(u);
  return {u.momentum, u.momentum * speed + p, (u.energy + p) * speed};
}

struct Larger {
  __device__ double operator()(double a, double b) const { return fmax(a, b); }
};

// `old` and `next` have one ghost cell at each end.
extern "C" __global__ void step(const Cell* old, Cell* next, int cells, double dt_by_dx, double* peaks) {
  using Reduce = cub::BlockReduce<double, 256>;
  __shared__ Reduce::TempStorage storage;
  const int at = blockIdx.x * blockDim.x + threadIdx.x + 1;
  double peak = 0;
  if (at <= cells) {
    const Cell left = old[at - 1], right = old[at + 1];
    const Cell in = flux(left), out = flux(right);
    const Cell u{0.5 * (left.density + right.density - dt_by_dx * (out.density - in.density)),
                 0.5 * (left.momentum + right.momentum - dt_by_dx * (out.momentum - in.momentum)),
                 0.5 * (left.energy + right.energy - dt_by_dx * (out.energy - in.energy))};
    next[at] = u;
    peak = pressure_in(u);
  }
  peak = Reduce(storage).Reduce(peak, Larger());
  if (threadIdx.x == 0) peaks[blockIdx.x] = peak;
}
