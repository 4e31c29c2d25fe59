// One of the 200 small kernels of many.toml: a polynomial of its own for each VARIANT.
extern "C" __global__ void polynomial(double* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  double sum = VARIANT;
#pragma unroll
  for (int power = 1; power <= DEGREE; ++power) sum = sum * values[i] + 1.0 / (power + VARIANT);
  values[i] = sum;
}
