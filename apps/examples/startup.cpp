// The start of a simulation: every rank needs the same eight kernels.
//
//   mpirun -n 8 jitcast-startup KERNEL_FOLDER
//
// Run it twice. The second job finds them in the archive.

#include <mpi.h>

#include <cstdio>
#include <filesystem>
#include <jitcast/mpi.hpp>
#include <string>
#include <vector>

namespace {

const std::vector<std::string> Names{"flux",      "smooth",  "reduce", "scan",
                                     "histogram", "maximum", "axpy",   "noise"};

std::vector<jitcast::Request> requests_in(const std::filesystem::path& folder) {
  std::vector<jitcast::Request> requests;
  for (const std::string& name : Names) {
    auto request =
        jitcast::Request::from_file(folder / (name + ".cu")).arch("sm_90").include_dir(folder / "include");
    if (name == "flux") request.define("GAMMA", 1.4).name("flux<double>");
    if (name == "smooth") request.define("RADIUS", 4).option("--use_fast_math");
    requests.push_back(request);
  }
  return requests;
}

void describe(const std::vector<jitcast::Result>& results, int ranks, double seconds) {
  int compiles = 0;
  double compile_seconds = 0;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const jitcast::Artifact& kernel = results[index].artifact();
    const jitcast::Provenance& made = kernel.provenance();
    std::printf("  %-10s %.8s %7zu bytes  ", Names[index].c_str(), kernel.fingerprint().c_str(),
                kernel.image().size());
    if (results[index].origin() == jitcast::Origin::Compiled) {
      std::printf("compiled by rank %d on %s in %.2f s\n", made.rank, made.host.c_str(), made.seconds);
      ++compiles;
    } else {
      std::printf("from the archive\n");
    }
    compile_seconds += made.seconds;
  }
  std::printf(
      "  ready in %.3f s with %d compiles; on its own, each of the %d ranks would compile for %.1f s\n",
      seconds, compiles, ranks, compile_seconds);
}

int start_up(const std::filesystem::path& folder) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const double start = MPI_Wtime();
  jitcast::mpi::Cache cache(MPI_COMM_WORLD);
  const std::vector<jitcast::Result> results = cache.get_all(requests_in(folder));
  const double seconds = MPI_Wtime() - start;

  for (const jitcast::Result& result : results) {
    if (result.ok()) continue;
    if (rank == 0) std::fprintf(stderr, "%s\n", result.error()->what());
    return 1;
  }
  // With a GPU, the next step would be to load them, as heat/heat.cpp does.
  if (rank == 0) describe(results, ranks, seconds);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fprintf(stderr, "usage: %s KERNEL_FOLDER\n", argv[0]);
    return 2;
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    const int status = start_up(argv[1]);
    MPI_Finalize();
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}
