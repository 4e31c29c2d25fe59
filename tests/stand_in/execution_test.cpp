#include <cmath>
#include <cstdlib>
#include <numeric>
#include <set>

#include "fixture.hpp"

namespace stand_in {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<int> iota(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

constexpr const char* Reduction = R"(extern "C" __global__ void k(const int* in, int* out) {
  extern __shared__ int sums[];
  __shared__ int first;
  const int t = threadIdx.x;
  sums[t] = in[blockIdx.x * blockDim.x + t];
  if (t == 1) first = 1;
  for (int step = blockDim.x / 2; step > 0; step /= 2) {
    SYNC;
    if (t < step) sums[t] += sums[t + step];
  }
  if (t == 0) atomicAdd(out, sums[0] * first);
})";

TEST_F(StandIn, BarriersOrderAReductionAndTheShuffleExposesTheirAbsence) {
  const auto sum = [&](const char* option) {
    const CUdeviceptr out = upload<int>({0});
    check(launch(function(load(compile(Reduction, {option}))), {40, 128, 512}, upload(iota(5120)), out));
    return download<int>(out, 1)[0];
  };
  EXPECT_EQ(sum("-DSYNC=__syncthreads()"), 5120 * 5119 / 2);
  EXPECT_NE(sum("-DSYNC="), 5120 * 5119 / 2);
}

TEST_F(StandIn, FloatAtomicSumDependsOnTheSeedAlone) {
  CUfunction kernel = build(R"(extern "C" __global__ void k(float* sum) {
    atomicAdd(sum, 1.0f / (1 + threadIdx.x + blockIdx.x * blockDim.x));
  })");
  const auto sum = [&](int value) {
    seed(value);
    const CUdeviceptr out = upload<float>({0});
    check(launch(kernel, {8, 64}, out));
    return download<float>(out, 1)[0];
  };
  std::set<float> sums;
  for (int value = 1; value <= 8; ++value) {
    sums.insert(sum(value));
    EXPECT_EQ(sum(value), sum(value));
    EXPECT_NEAR(sum(value), 6.8165, 1e-3);
  }
  EXPECT_GT(sums.size(), 3U);
}

TEST_F(StandIn, AtomicsShufflesAndVotesCount) {
  CUfunction kernel = build(R"(extern "C" __global__ void k(int* out) {
    int t = threadIdx.x, sum = t;
    atomicMin(out, 5 - t), atomicMax(out + 1, t), atomicOr(out + 2, 1 << t % 8), atomicInc((unsigned*)out + 3, 9);
    while (atomicCAS(out + 4, 0, 1) != 0) {}
    ++*(volatile int*)(out + 5);
    __threadfence();
    atomicExch(out + 4, 0);
    for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
    const int count = __syncthreads_count(t % 4 == 0), ballot = __ballot_sync(~0u, t < 35);
    const int others = __shfl_up_sync(~0u, t, 1) + __shfl_xor_sync(~0u, t, 3) + __shfl_sync(~0u, t, 9, 8);
    if (t == 32) out[6] = sum, out[7] = count, out[8] = ballot, out[9] = others;
  })");
  const CUdeviceptr out = upload(std::vector<int>(10));
  check(launch(kernel, {1, 64}, out));
  EXPECT_THAT(download<int>(out, 10), ElementsAre(-58, 63, 255, 4, 0, 64, 1520, 16, 7, 32 + 35 + 33));
}

TEST_F(StandIn, CallsPassStructsAndKeepLocalArrays) {
  const std::string source = R"(
    struct Pair { char tag; double value; };
    __constant__ int weights[4] = {1, -2, 3, 4};
    __device__ int bias[2] = {0, 100};
    __device__ int* bias_pointer = bias + 1;
    __device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
    __device__ int (*pointer)(int) = fibonacci;
    __device__ __noinline__ Pair pick(Pair p, int n, int* extra) {
      int table[8];
      for (int i = 0; i < 8; ++i) table[i] = i * weights[i % 4];
      *extra = pointer(n) + *bias_pointer;
      return {char(p.tag + 1), p.value * table[n]};
    }
    extern "C" __global__ void k(char unused, Pair p, int4* out) {
      int extra;
      const Pair q = pick(p, threadIdx.x + 5, &extra);
      out[threadIdx.x] = make_int4(q.tag, q.value, extra, 0);
    })";
  struct Pair {
    char tag;
    double value;
  };
  for (const char* option : {"-lineinfo", "-G", "-rdc=true"}) {
    const CUdeviceptr out = upload(std::vector<int>(8));
    check(launch(function(load(compile(source, {option}))), {1, 2}, 'x', Pair{6, 1.5}, out));
    EXPECT_THAT(download<int>(out, 8), ElementsAre(7, -15, 105, 0, 7, 27, 108, 0)) << option;
  }
}

TEST_F(StandIn, StencilMatchesTheHost) {
  CUfunction kernel = build(R"(extern "C" __global__ void k(const double* __restrict__ u, double* v, int n) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) v[i] = fma(0.2, u[i - 1] + u[i + 1] + u[i - n] + u[i + n], -u[i]);
  })");
  unsigned n = 64;
  std::vector<double> u(std::size_t{n} * n);
  for (std::size_t i = 0; i < u.size(); ++i) u[i] = std::sin(i);
  std::vector<double> v = u;
  CUdeviceptr from = upload(u);
  CUdeviceptr to = upload(v);
  std::array<void*, 3> arguments{&from, &to, &n};
  for (int step = 0; step < 100; ++step) {
    check(cuLaunchKernel(kernel, 4, 8, 1, 16, 8, 1, 0, nullptr, arguments.data(), nullptr));
    for (std::size_t i = n; i < u.size() - n; ++i) {
      if (i % n != 0 && i % n != n - 1)
        v[i] = std::fma(0.2, u[i - 1] + u[i + 1] + u[i - n] + u[i + n], -u[i]);
    }
    std::swap(from, to);
    std::swap(u, v);
  }
  EXPECT_EQ(download<double>(from, u.size()), u);
}

TEST_F(StandIn, BadAccessFailsTheLaunchAndTheContext) {
  CUlibrary library = load(compile(R"(extern "C" __global__ void k(int* p, int i) {
    __shared__ volatile int s[4];
    s[i] = 1, p[threadIdx.x] = 1;
  })"));
  const auto result = [&](unsigned threads, CUdeviceptr offset, int index) {
    renew();
    return launch(function(library), {1, threads}, upload(iota(4)) + offset, index);
  };
  EXPECT_EQ(result(4, 0, 3), CUDA_SUCCESS);
  EXPECT_EQ(result(5, 0, 3), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_THAT(stand_in_last_failure(), AllOf(HasSubstr("thread (4,0,0)"), HasSubstr("st.global")));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(result(1, 0, 4), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(result(1, 0, -1), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(result(1, 2, 0), CUDA_ERROR_MISALIGNED_ADDRESS);
  const auto foreign = (renew(), upload(iota(4)));
  renew();
  EXPECT_EQ(launch(function(library), {}, foreign, 0), CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(StandIn, DeadlockEndlessLoopAndTrapFailTheLaunch) {
  const auto result = [&](const char* body) {
    renew();
    return launch(function(load(ptx_with(body))), {1, 64});
  };
  EXPECT_EQ(result("mov.u32 %r1, %warpid; bar.sync %r1;"), CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_THAT(stand_in_last_failure(), HasSubstr("deadlock"));
  EXPECT_EQ(result("mov.u32 %r1, %warpid; setp.eq.u32 %p, %r1, 0; @!%p exit; bar.sync 0;"), CUDA_SUCCESS);
  EXPECT_EQ(result("trap;"), CUDA_ERROR_LAUNCH_FAILED);
  ::setenv("STAND_IN_STEPS", "10000", 1);
  EXPECT_EQ(result("again: bra again;"), CUDA_ERROR_LAUNCH_TIMEOUT);
}

}  // namespace
}  // namespace stand_in
