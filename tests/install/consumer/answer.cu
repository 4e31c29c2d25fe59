#include <value.h>

__device__ int f() { return VALUE + OFFSET; }
