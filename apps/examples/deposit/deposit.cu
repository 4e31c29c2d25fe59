// Ordinary CUDA: nothing here knows of the deterministic mode.

struct Particle {
  float x, y, charge;
  int id;
};

// Keeps the particles that are within the unit square, and shares their charge among the four nearest nodes.
extern "C" __global__ void deposit(const Particle* particles, int count, Particle* kept, int* kept_count,
                                   float* grid) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const Particle it = particles[i];
  if (it.x < 0 || it.x >= 1 || it.y < 0 || it.y >= 1) return;
  kept[atomicAdd(kept_count, 1)] = it;

  const int column = min(int(it.x * CELLS), CELLS - 1);
  const int row = min(int(it.y * CELLS), CELLS - 1);
  const float right = it.x * CELLS - column;
  const float up = it.y * CELLS - row;
  float* node = grid + row * (CELLS + 1) + column;
  atomicAdd(node, it.charge * (1 - right) * (1 - up));
  atomicAdd(node + 1, it.charge * right * (1 - up));
  atomicAdd(node + CELLS + 1, it.charge * (1 - right) * up);
  atomicAdd(node + CELLS + 2, it.charge * right * up);
}
