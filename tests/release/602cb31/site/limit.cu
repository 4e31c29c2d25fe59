__device__ double limit(double x) { return x < MOST ? x : MOST; }
