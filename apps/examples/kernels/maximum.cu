#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include <grid.cuh>

namespace cg = cooperative_groups;

extern "C" __global__ void maximum(const int* in, int* largest) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const int value = cg::reduce(warp, in[thread_index()], cg::greater<int>());
  if (warp.thread_rank() == 0) atomicMax(largest, value);
}
