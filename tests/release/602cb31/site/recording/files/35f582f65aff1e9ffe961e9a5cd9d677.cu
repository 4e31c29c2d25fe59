#include "named.h"
static_assert(METRE == 100 && NAMED == 7);
extern "C" __global__ void memory(int* p) { *p = NAMED; }
