#include <cuda_fp16.h>

#include <grid.cuh>

extern "C" __global__ void axpy(__half2 a, const __half2* x, __half2* y, int pairs) {
  const int i = thread_index();
  if (i < pairs) y[i] = __hfma2(a, x[i], y[i]);
}
