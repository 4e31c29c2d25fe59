// How soon a CUB kernel with a new operator is ready: by LTO, against from source.
// docs/performance.md explains the figures. `./run bench-lto` sets up and calls this.
//
//   jitcast-lto-bench [ROUNDS]

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <vector>

#include "base/clock.hpp"
#include "direct.hpp"
#include "folder.hpp"
#include "jitcast/cache.hpp"
#include "median.hpp"

namespace {

using namespace jitcast;

constexpr const char* Kernel = R"(#include <cub/block/block_reduce.cuh>
__device__ double combine(double a, double b);
struct Combine {
  __device__ double operator()(double a, double b) const { return combine(a, b); }
};
extern "C" __global__ void reduce(const double* in, double* out) {
  using Reduce = cub::BlockReduce<double, 256>;
  __shared__ Reduce::TempStorage storage;
  const double all = Reduce(storage).Reduce(in[blockIdx.x * blockDim.x + threadIdx.x], Combine());
  if (threadIdx.x == 0) out[blockIdx.x] = all;
}
)";

struct Case {
  const char* name;
  std::function<void(const std::string& operation)> run;
  std::vector<double> seconds{};
  std::vector<double> ratios{};
};

Request kernel_with(const Fragment& operation, LinkMode mode) {
  return Request::from_source("reduce.cu", Kernel).arch("sm_90").link(operation).link_mode(mode);
}

Fragment fragment_of(const std::string& text) { return Fragment::from_source("combine.cu", text); }

void measure(int rounds, const Settings& settings) {
  Cache cache(settings);
  using Text = const std::string&;
  std::vector<Case> cases{
      {"plain NVRTC",
       [](Text it) { compile_directly(Request::from_source("reduce.cu", Kernel + it).arch("sm_90")); }},
      {"link_mode source", [&](Text it) { cache.get(kernel_with(fragment_of(it), LinkMode::Source)); }},
      {"LTO", [&](Text it) { cache.get(kernel_with(fragment_of(it), LinkMode::Lto)); }},
      {"LTO, --minimal",
       [&](Text it) { cache.get(kernel_with(fragment_of(it).option("--minimal"), LinkMode::Lto)); }},
      {"LTO, new cache", [&](Text it) { Cache(settings).get(kernel_with(fragment_of(it), LinkMode::Lto)); }}};
  int operations = 0;
  // Round 0 loads the tools and compiles the kernel's own LTO-IR.
  for (int round = 0; round <= rounds; ++round) {
    for (Case& it : cases) {
      const std::string text = fmt::format(
          "__device__ double combine(double a, double b) {{ return a * {}.5 + b; }}\n", ++operations);
      const Clock::time_point start = Clock::now();
      it.run(text);
      if (round == 0) continue;
      it.seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count());
      it.ratios.push_back(cases.front().seconds.back() / it.seconds.back());
    }
  }
  fmt::print("{:<18} {:>8} {:>14}\n", fmt::format("median of {}", rounds), "wall ms", "times faster");
  for (const Case& it : cases)
    fmt::print("{:<18} {:>8.1f} {:>14.1f}\n", it.name, median(it.seconds) * 1000, median(it.ratios));
}

}  // namespace

int main(int argc, char** argv) try {
  const int rounds = argc == 1 ? 15 : std::atoi(argv[1]);
  if (argc > 2 || rounds < 1) {
    std::fputs("usage: jitcast-lto-bench [ROUNDS]\n", stderr);
    return 2;
  }
  ::setenv("CUDA_CACHE_DISABLE", "1", 1);  // With a driver, the tools have a cache of their own.
  const TemporaryFolder archive;
  measure(rounds, {.archive = archive.path});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
