#include <cuda/atomic>
#include <grid.cuh>

extern "C" __global__ void histogram(const unsigned char* values, int* bins, int count) {
  if (thread_index() >= count) return;
  cuda::atomic_ref<int, cuda::thread_scope_device> bin(bins[values[thread_index()]]);
  bin.fetch_add(1, cuda::memory_order_relaxed);
}
