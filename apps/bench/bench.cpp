// One measurement for the script `startup`: prints the CPU seconds of all ranks, the longest wall time, and
// the number of compiles. MPI's own start and the reading of the manifest are outside it.

#include <fmt/format.h>
#include <mpi.h>

#include <array>
#include <ctime>
#include <optional>
#include <string_view>

#include "direct.hpp"
#include "jitcast/mpi.hpp"
#include "manifest/manifest.hpp"

namespace {

using namespace jitcast;

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

void measure(bool direct, const std::vector<Request>& requests) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double cpu_before = cpu_seconds();
  const double wall_before = MPI_Wtime();
  std::optional<mpi::Cache> cache;
  if (direct) {
    for (const Request& request : requests) compile_directly(request);
  } else {
    for (const Result& result : cache.emplace(MPI_COMM_WORLD).get_all(requests))
      static_cast<void>(result.artifact());
  }
  double wall = MPI_Wtime() - wall_before;
  std::array sums{cpu_seconds() - cpu_before,
                  static_cast<double>(direct ? requests.size() : cache->counters().compiles)};

  MPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &wall, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) fmt::print("{:.3f} {:.3f} {}\n", sums[0], wall, sums[1]);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc == 3 ? argv[1] : "";
  if (mode != "direct" && mode != "jitcast") {
    std::fputs("usage: jitcast-bench direct|jitcast MANIFEST\n", stderr);
    return 2;
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    std::vector<Request> requests;
    for (const ManifestKernel& kernel : parse_manifest(read_manifest(argv[2]), argv[2]))
      requests.push_back(kernel.request);
    measure(mode == "direct", requests);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize();
}
