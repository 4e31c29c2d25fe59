// A solver whose equation of state is chosen at run time.
//
//   mpirun -n 4 jitcast-solver KERNEL_FOLDER air water '0.4 * density * energy + 1e5'
//
// The solver's own code is compiled once. Each further equation costs at most a small compile, and a link.

#include <mpi.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <jitcast/mpi.hpp>
#include <string>
#include <vector>

#include "eos_air.hpp"

namespace {

jitcast::Fragment equation_of_state(const std::filesystem::path& folder, const std::string& choice) {
  if (choice == "air") return eos_air();  // Compiled at build time, by jitcast_add_fragment.
  if (choice == "water")
    return jitcast::Fragment::from_file(folder / "eos/stiffened.cu")
        .define("GAMMA", 4.4)
        .define("STIFFNESS", 6e8);
  return jitcast::Fragment::from_source(
      "formula.cu", "__device__ double pressure(double density, double energy) { return " + choice + "; }");
}

int start_up(const std::filesystem::path& folder, const std::vector<std::string>& choices) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  jitcast::mpi::Cache cache(MPI_COMM_WORLD, {.defaults = jitcast::Options().arch("sm_90")});
  for (const std::string& choice : choices) {
    const jitcast::Counters before = cache.counters();
    const double start = MPI_Wtime();
    const auto step = jitcast::Request::from_file(folder / "step.cu").link(equation_of_state(folder, choice));
    const jitcast::Result result = cache.get_all({step}).front();
    const double seconds = MPI_Wtime() - start;
    if (!result.ok()) {
      if (rank == 0) std::fprintf(stderr, "%s\n", result.error()->what());
      return 1;
    }
    // With a GPU, the next step would be to load it: jitcast::cuda::Program(result.artifact()).
    const jitcast::Counters after = cache.counters();
    std::array<std::uint64_t, 2> runs{after.compiles - before.compiles, after.links - before.links};
    MPI_Allreduce(MPI_IN_PLACE, runs.data(), runs.size(), MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank != 0) continue;
    std::printf("%.8s ready in %.3f s, compiled %d, linked %d: %s\n", result.artifact().fingerprint().c_str(),
                seconds, static_cast<int>(runs[0]), static_cast<int>(runs[1]), choice.c_str());
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) {
    std::fprintf(stderr, "usage: %s KERNEL_FOLDER air|water|FORMULA...\n", argv[0]);
    return 2;
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = start_up(argv[1], {argv + 2, argv + argc});
  MPI_Finalize();
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
