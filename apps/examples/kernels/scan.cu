#include <cub/block/block_scan.cuh>
#include <grid.cuh>

extern "C" __global__ void scan(int* counts) {
  using Scan = cub::BlockScan<int, 256>;
  __shared__ Scan::TempStorage storage;
  int count = counts[thread_index()];
  Scan(storage).ExclusiveSum(count, count);
  counts[thread_index()] = count;
}
