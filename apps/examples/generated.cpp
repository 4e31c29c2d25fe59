// A program that writes its kernels at run time, so that no one could list them in a manifest by hand.
//
//   JITCAST_RECORD=recording mpirun -n 8 jitcast-generated
//   jitcast warm recording
//
// All ranks share one kernel. Each also has a boundary kernel of its own, which links a shared fragment.

#include <mpi.h>

#include <array>
#include <cstdio>
#include <jitcast/mpi.hpp>
#include <string>

namespace {

constexpr const char* Grid = "#pragma once\nconstexpr int Cells = CELLS;\n";

jitcast::Request interior() {
  return jitcast::Request::from_source("interior.cu", R"(#include "grid.cuh"
template <class Real> __global__ void interior(const Real* in, Real* out) {
  const int i = 1 + blockIdx.x * blockDim.x + threadIdx.x;
  if (i < Cells - 1) out[i] = (in[i - 1] + in[i + 1]) / 2;
})")
      .header("grid.cuh", Grid)
      .name("interior<double>");
}

jitcast::Request boundary(int rank) {
  const std::string value = "inflow(time + " + std::to_string(rank) + ")";
  return jitcast::Request::from_source("boundary.cu",
                                       "#include \"grid.cuh\"\n__device__ double inflow(double);\n"
                                       "extern \"C\" __global__ void boundary(double* u, double time) {\n"
                                       "  u[0] = u[Cells - 1] = " +
                                           value + ";\n}\n")
      .header("grid.cuh", Grid)
      .link(jitcast::Fragment::from_source("inflow.cu",
                                           "__device__ double inflow(double t) { return t * t; }"));
}

void start_up() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  jitcast::mpi::Cache cache(MPI_COMM_WORLD,
                            {.defaults = jitcast::Options().arch("sm_90").define("CELLS", 4096)});
  for (const jitcast::Result& result : cache.get_all({interior(), boundary(rank)})) {
    if (!result.ok()) throw jitcast::Error(*result.error());
  }
  std::array<std::uint64_t, 2> runs{cache.counters().compiles, cache.counters().links};
  MPI_Allreduce(MPI_IN_PLACE, runs.data(), runs.size(), MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0)
    std::printf("The job compiled %d and linked %d.\n", static_cast<int>(runs[0]), static_cast<int>(runs[1]));
}

}  // namespace

int main(int argc, char** argv) try {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  start_up();
  return MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
