// Written for 602cb31, and never to be adapted to a later version. It uses every function, field and
// enumerator of the C++ API. Each rank runs it on the stand-in driver, in a copy of site/.

#include <dlfcn.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <jitcast/mpi.hpp>

namespace {

using namespace jitcast;

template <class Enum>
constexpr bool is(Enum value, int number) {
  return static_cast<int>(value) == number;
}
static_assert(is(ErrorCode::Input, 1) && is(ErrorCode::Compile, 2) && is(ErrorCode::Toolkit, 3) &&
              is(ErrorCode::System, 4) && is(ErrorCode::Driver, 5));
static_assert(is(LinkMode::Auto, 1) && is(LinkMode::Lto, 2) && is(LinkMode::Source, 3));
static_assert(is(LogLevel::Quiet, 1) && is(LogLevel::Warning, 2));
static_assert(is(Origin::Memory, 1) && is(Origin::Archive, 2) && is(Origin::Compiled, 3));
static_assert(is(Output::Cubin, 1) && is(Output::Ptx, 2) && is(Output::LtoIr, 3));
static_assert(JITCAST_VERSION_MAJOR + JITCAST_VERSION_MINOR + JITCAST_VERSION_PATCH > 0);

void expect(bool holds, int line = __builtin_LINE()) {
  if (holds) return;
  std::fprintf(stderr, "program.cpp:%d failed\n", line);
  std::exit(1);
}

template <class... Arguments>
void driver(const char* name, Arguments... arguments) {
  expect(reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))(
             arguments...) == 0);
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
bool has(const Artifact& ptx, std::string_view part) {
  return has({reinterpret_cast<const char*>(ptx.image().data()), ptx.image().size()}, part);
}

template <class Self>
Self with_every_option(Self it) {
  it.target(Target("mine", "sm_80")).target("default").arch("sm_90").standard(20).fast_math(false).ftz(true);
  it.fmad(false).prec_div(true).prec_sqrt(true).max_registers(64).line_info(false).device_debug(false);
  it.link_mode(LinkMode::Lto).deterministic_kernels({"k"}).deterministic(false).allow_nondeterminism(false);
  it.define("ON").define("TEXT", "2").define("DOUBLE", 0.5).define("FLOAT", 0.25F).define("INTEGER", 8);
  it.define("ENUM", Output::LtoIr).option("-DWORD=16").include_dir("include");
  Self copy = it;
  copy = it.with(Options().define("MORE", 32));
  return copy;
}

template <class Self>
Self code(const std::string& text) {
  const std::string checks = R"(#include <units.h>
    #include "memory.h"
    static_assert(__cplusplus == 202002 && METRE == 100 && IN_MEMORY, "");
    static_assert(ON + TEXT + DOUBLE + FLOAT + INTEGER + ENUM + WORD + MORE == 62.75, "");
  )";
  return with_every_option(Self::from_source("code.cu", checks + text))
      .header("memory.h", "#define IN_MEMORY 1")
      .may_include("memory.h")
      .label("mine");
}

Request plain() {
  return Request::from_source("k.cu", "template <int> __global__ void k(float* p) { *p = p[1] * p[2] + 1; }")
      .output(Output::Ptx);
}

/// What both kinds of cache have.
template <class AnyCache>
void ask(AnyCache first, AnyCache second) {
  second = std::move(first);
  AnyCache cache(std::move(second));
  const Request request = plain().name("k<1>");
  const std::vector<Result> results = cache.get_all({request, Request::from_file("absent.cu")});
  expect(results[0].ok() && results[0].origin() == Origin::Compiled);
  expect(results[1].error()->code() == ErrorCode::Input && has(results[1].error()->what(), "absent.cu"));
  Pending begun = cache.begin_all({request});
  Pending pending(std::move(begun));
  expect(pending.wait()[0].origin() == Origin::Memory);
  cache.refresh();
  pending = cache.begin_all({request});
  expect(pending.wait()[0].artifact().fingerprint() == cache.get(request).fingerprint());
  const Counters counters = cache.counters();
  expect(counters.requests == 5 && counters.memory_hits >= 2 && counters.failures == 1);
  expect(counters.compiles <= 1 && counters.archive_hits <= 1 && counters.links + counters.waits == 0);
  expect(counters.memory_bytes > 0);
  try {
    cache.get(Request::from_source("bad.cu", "oops"));
    expect(false);
  } catch (const Error& error) {
    expect(error.code() == ErrorCode::Compile);
  }
}

void use_settings(const std::filesystem::path& own) {
  int explanations = 0;
  int warnings = 0;
  std::size_t done = 0;
  Cache cache({.archive = own / "archive",
               .local_archive = "flux.cu/not a folder",
               .site_archives = {"archive"},
               .toolkit = {},
               .defaults = with_every_option(Options()),
               .memory_limit = 1 << 20,
               .max_compiles = 1,
               .lease = std::chrono::seconds(1),
               .log_level = LogLevel::Quiet,
               .record = own / "recording",
               .explain = true,
               .precompile_headers = false,
               .on_explanation = [&](std::string_view) { ++explanations; },
               .on_warning = [&](std::string_view) { ++warnings; },
               .on_progress = [&](std::size_t now, std::size_t) { done = now; }});
  const Artifact artifact = cache.get_all({Module(plain()).kernel("k<2>")})[0].artifact();
  expect(explanations == 1 && warnings > 0 && done == 1 && exists(own / "recording/manifest.toml"));
  expect(has(artifact, ".ftz") && artifact.output() == Output::Ptx && artifact.arch() == "sm_90");
  expect(artifact.lowered_name("k<2>") == "_Z1kILi2EEvPf" && artifact.log().empty());
  const Provenance& made = artifact.provenance();
  expect(!made.host.empty() && made.rank == -1 && made.started > 1e9 && made.seconds > 0);
  expect(!made.user.empty() && made.job == "42");
}

void use_scopes(Cache& cache) {
  const Request request = plain().name("k<3>");
  CapturedScope captured;
  {
    const Scope target(Target("older", "sm_80", Options().ftz(true)));
    const Scope options(Options().fmad(false));
    captured = Scope::capture();
  }
  const Artifact tied = cache.get(Request(request).scope(captured));
  expect(tied.arch() == "sm_80" && has(tied, ".ftz") && !has(tied, "fma."));
  const Scope again(captured);
  expect(cache.get(request).fingerprint() == tied.fingerprint());
}

void link_and_launch(Cache& cache, int ranks) {
  const Artifact one =
      cache.get(Request::from_fragment(code<Fragment>("__device__ int one() { return 1; }")));
  const Fragment two = code<Fragment>("__device__ int one(); __device__ int two() { return 2 * one(); }")
                           .link(Fragment::from_image("one", one.image()));
  const Request request = code<Request>(R"(__device__ int two(); __device__ double limit(double);
    __device__ double sums[2];
    extern "C" __global__ void k(double* p, double x) { atomicAdd(p, limit(x) * two()); })")
                              .link(two)
                              .link(Fragment::from_file("limit.cu").define("MOST", 4))
                              .name("&sums")
                              .output(Output::Ptx);
  void* context = nullptr;
  driver("cuInit", 0U);
  driver("cuDevicePrimaryCtxRetain", &context, 0);
  driver("cuCtxSetCurrent", context);
  expect(cuda::native_arch() == "sm_90");
  expect(cuda::Program(cache.get(request)).function("k") != nullptr);

  const cuda::Program program(cache.get(Request(request).deterministic(true)));
  const cuda::Variable variable = program.variable("&sums");
  auto* sums = std::bit_cast<double*>(variable.address);
  cuda::ExactSums held;
  held.hold(sums, 1);
  held.hold(reinterpret_cast<float*>(sums + 1), 1);
  const cuda::Launch shape{.grid = {1, 2, 1},
                           .block = 3,
                           .shared_bytes = 0,
                           .stream = nullptr,
                           .scratch_limit = 1 << 20,
                           .sums = &held};
  program.launch("k", shape, sums, 0.5);
  const double large = 9;
  const std::array<cuda::Argument, 2> arguments{
      {{.value = static_cast<void*>(&sums), .size = 8}, {&large, 0}}};
  program.launch_with("k", shape, arguments);
  mpi::merge(held, MPI_COMM_WORLD);
  held.apply();
  double sum = 0;
  driver("cuMemcpyDtoH_v2", &sum, variable.address, sizeof sum);
  expect(variable.size == 16 && shape.grid.x * shape.grid.y * shape.grid.z == 2 && sum == 54 * ranks);
}

}  // namespace

int main(int argc, char** argv) try {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::filesystem::path own = "rank " + std::to_string(rank);
  const Options arch = Options().arch("sm_90");
  ask(Cache({.archive = own / "alone", .defaults = arch}), Cache());
  ask(mpi::Cache(MPI_COMM_WORLD, {.archive = "together", .defaults = arch}), mpi::Cache(MPI_COMM_WORLD));
  use_settings(own);
  Cache cache({.archive = "together"});
  use_scopes(cache);
  link_and_launch(cache, ranks);
  return MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
