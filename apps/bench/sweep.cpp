// A warm batch of 2,000 variants of a CUB kernel, and a kernel with 20,000 macros and names.
// docs/performance.md explains the figures. `./run bench-sweep` sets up and calls this.

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cache/engine.hpp"
#include "folder.hpp"

namespace {

using namespace jitcast;

constexpr int Variants = 2'000;

std::vector<Request> variants(int count) {
  const Request base = Request::from_source("reduce.cu", R"(#include <cub/block/block_reduce.cuh>
extern "C" __global__ void reduce(double* p) { *p = cub::BlockReduce<double, 128>().Sum(p[threadIdx.x] * FACTOR); })");
  std::vector<Request> all;
  all.reserve(static_cast<std::size_t>(count));
  for (int factor = 0; factor < count; ++factor)
    all.push_back(Request(base).arch("sm_90").define("FACTOR", factor));
  return all;
}

/// In a child, so that its memory is not counted. Compiling them all would take many minutes.
void fill_with_made_up_images(const Settings& settings) {
  if (const pid_t child = ::fork(); child != 0) {
    ::waitpid(child, nullptr, 0);
    return;
  }
  Hooks hooks;
  hooks.build = [](const Unit& unit) {
    return ArtifactData{unit.fingerprint(),      unit.label, unit.arch, unit.output,
                        std::string(8'192, 'x'), {},         {},        {}};
  };
  Engine(Config::load(settings), hooks).get_all(variants(Variants));
  ::_exit(0);
}

/// Through a new cache.
double seconds_for(const std::vector<Request>& requests, const Settings& settings) {
  const Clock::time_point start = Clock::now();
  Cache cache(settings);
  for (const Result& result : cache.get_all(requests)) {
    if (!result.ok()) throw Error(*result.error());
    if (result.origin() != Origin::Archive) throw std::runtime_error("a kernel was not warm");
  }
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double peak_megabytes() {
  rusage used{};
  ::getrusage(RUSAGE_SELF, &used);
  return static_cast<double>(used.ru_maxrss) / 1e3;
}

void measure_variants(const Settings& settings) {
  fill_with_made_up_images(settings);
  const std::vector<Request> all = variants(Variants);
  const double before = peak_megabytes();
  const double first = seconds_for(variants(1), settings);
  const double batch = seconds_for(all, settings);
  fmt::print(
      "the first warm variant    {:.1f} ms\neach further one          {:.3f} ms\n"
      "{} of them, in a batch  {:.0f} MB beyond their images\n",
      first * 1e3, (batch - first) * 1e3 / (Variants - 1), Variants,
      peak_megabytes() - before - Variants * 8'192 / 1e6);
}

void measure_macros_and_names() {
  for (const int count : {2'000, 20'000}) {
    const Clock::time_point start = Clock::now();
    Request request = Request::from_source("k.cu", "template <int> __global__ void k() {}").arch("sm_90");
    for (int it = 0; it < count; ++it)
      request.define(fmt::format("M{}", it), it).name(fmt::format("k<{}>", it));
    const Sealed sealed = Engine(Config::load()).resolve_and_seal(RequestData::of(request));
    if (!sealed.unit) throw std::runtime_error(sealed.failure.message);
    fmt::print("{:>5} macros and names    {:.0f} ms to a fingerprint\n", count,
               std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
}

}  // namespace

int main() try {
  const TemporaryFolder folder;
  measure_variants({.archive = folder.path});
  measure_macros_and_names();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
