// In one process: 20 variants of a CUB kernel against plain NVRTC, and a repeated request.
// docs/performance.md explains the figures. `./run bench-variants` sets up and calls this.
//
//   jitcast-variants-bench [ROUNDS]

#include <fmt/format.h>

#include <filesystem>

#include "base/clock.hpp"
#include "direct.hpp"
#include "folder.hpp"
#include "jitcast/cache.hpp"
#include "median.hpp"

namespace {

using namespace jitcast;

constexpr const char* Kernel = R"(#include <cub/block/block_reduce.cuh>
extern "C" __global__ void reduce(const REAL* in, REAL* out) {
  using Reduce = cub::BlockReduce<REAL, THREADS>;
  __shared__ Reduce::TempStorage storage;
  const REAL all = Reduce(storage).Sum(in[blockIdx.x * THREADS + threadIdx.x]);
  if (threadIdx.x == 0) out[blockIdx.x] = all;
}
)";

template <class Work>
double seconds_of(Work work) {
  const Clock::time_point start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void measure(int rounds, const std::filesystem::path& folder) {
  std::vector<Request> variants;
  for (const char* real : {"float", "double"}) {
    for (int threads = 32; threads <= 320; threads += 32)
      variants.push_back(Request::from_source("reduce.cu", Kernel)
                             .arch("sm_90")
                             .define("REAL", real)
                             .define("THREADS", threads));
  }
  compile_directly(variants.front());
  std::vector<double> plain;
  std::vector<double> ours;
  std::vector<double> ratios;
  std::vector<double> repeats;
  for (int round = 0; round < rounds; ++round) {
    Cache cache({.archive = folder / std::to_string(round)});
    plain.push_back(0);
    ours.push_back(0);
    for (const Request& request : variants) {
      plain.back() += seconds_of([&] { compile_directly(request); });
      ours.back() += seconds_of([&] { cache.get(request); });
    }
    ratios.push_back(plain.back() / ours.back());
    constexpr int Repeats = 2'000'000;
    repeats.push_back(seconds_of([&] {
                        for (int it = 0; it < Repeats; ++it) cache.get(variants.front());
                      }) /
                      Repeats);
  }
  fmt::print(
      "median of {}\nplain NVRTC, 20 variants  {:.2f} s\njitcast, 20 variants      {:.2f} s, {:.2f} times "
      "faster\n"
      "a repeated request        {:.0f} ns\n",
      rounds, median(plain), median(ours), median(ratios), median(repeats) * 1e9);
}

}  // namespace

int main(int argc, char** argv) try {
  ::setenv("CUDA_CACHE_DISABLE", "1", 1);  // With a driver, NVRTC has a cache of its own.
  const TemporaryFolder folder;
  measure(argc > 1 ? std::max(1, std::stoi(argv[1])) : 3, folder.path);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
