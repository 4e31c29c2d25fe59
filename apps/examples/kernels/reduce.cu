#include <cub/block/block_reduce.cuh>
#include <grid.cuh>

extern "C" __global__ void reduce(const double* in, double* block_sums) {
  using Reduce = cub::BlockReduce<double, 256>;
  __shared__ Reduce::TempStorage storage;
  const double sum = Reduce(storage).Sum(in[thread_index()]);
  if (threadIdx.x == 0) block_sums[blockIdx.x] = sum;
}
