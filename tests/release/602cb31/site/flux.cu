#include <units.h>

#ifdef SUM
static_assert(ORDER * METRE + SITE + USER + ON == SUM);
#endif
__device__ double limit(double x);

template <class Real>
__global__ void flux(Real* p) {
  p[0] = p[1] * p[2] + ORDER;
#ifdef LIMITED
  atomicAdd(p + 3, static_cast<Real>(limit(p[4])));
#endif
}
