// Goes before each source of a deterministic kernel. CUDA lacks these for floating point. They are templates,
// so a user's own overload wins, and all names are reserved ones, so no user's macro meets them.
#ifndef __JITCAST_ATOMICS
#define __JITCAST_ATOMICS

template <class>
struct __jitcast_real {};
template <>
struct __jitcast_real<float> {
  typedef float __type;
  typedef int __with_sign;
  typedef unsigned __without_sign;
};
template <>
struct __jitcast_real<double> {
  typedef double __type;
  typedef long long __with_sign;
  typedef unsigned long long __without_sign;
};

// Numbers with no sign are in the order of their bits, and those with one are in the reverse order.
template <bool __is_max, class __Real>
__device__ inline __Real __jitcast_extreme(__Real* __target, __Real __value) {
  typedef typename __jitcast_real<__Real>::__with_sign __Signed;
  typedef typename __jitcast_real<__Real>::__without_sign __Unsigned;
  if (__value != __value) return *__target;
  __Signed __bits;
  memcpy(&__bits, &__value, sizeof __bits);
  if (__bits >= 0) {
    __Signed* __word = reinterpret_cast<__Signed*>(__target);
    __bits = __is_max ? atomicMax(__word, __bits) : atomicMin(__word, __bits);
  } else {
    __Unsigned* __word = reinterpret_cast<__Unsigned*>(__target);
    __bits = __is_max ? atomicMin(__word, __Unsigned(__bits)) : atomicMax(__word, __Unsigned(__bits));
  }
  memcpy(&__value, &__bits, sizeof __bits);
  return __value;
}

template <class __Real>
__device__ inline __Real atomicSub(__Real* __target, typename __jitcast_real<__Real>::__type __value) {
  return atomicAdd(__target, -__value);
}

template <class __Real>
__device__ inline __Real atomicMin(__Real* __target, typename __jitcast_real<__Real>::__type __value) {
  return __jitcast_extreme<false>(__target, __value);
}

template <class __Real>
__device__ inline __Real atomicMax(__Real* __target, typename __jitcast_real<__Real>::__type __value) {
  return __jitcast_extreme<true>(__target, __value);
}

#endif
