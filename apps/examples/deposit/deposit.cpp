// Particle-to-grid deposition with compaction, with the same bits on any number of ranks.
//
//   mpirun -n 4 jitcast-deposit deposit.cu [--particles N] [--cells N] [--plain] [--ptx]
//
// Each rank has a stretch of the particles and a copy of the grid. --plain turns the deterministic mode off,
// and the checksums then change with the ranks and from run to run.

#include <mpi.h>

#include <CLI/CLI.hpp>
#include <bit>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <jitcast/cuda.hpp>
#include <jitcast/mpi.hpp>
#include <numeric>
#include <vector>

#include "../ranks.hpp"

namespace {

struct Particle {
  float x, y, charge;
  int id;
};

struct Problem {
  std::string source;
  long particles = 100'000;
  int cells = 32;
  bool plain = false;
  bool ptx = false;
};

struct Deposited {
  std::vector<float> grid;     ///< Of all ranks.
  std::vector<Particle> kept;  ///< Of this one.
};

/// About a third of them are outside the square.
std::vector<Particle> particles_between(long first, long end) {
  std::vector<Particle> particles;
  for (long id = first; id < end; ++id) {
    const auto within = [&](double step, double low, double high) {
      return static_cast<float>(low + (high - low) * std::fmod(static_cast<double>(id) * step, 1));
    };
    particles.push_back({within(0.8191725134, -0.1, 1.1), within(0.6710436067, -0.1, 1.1),
                         within(0.5497004779, 0.5, 1.5), static_cast<int>(id)});
  }
  return particles;
}

/// Collective.
Deposited deposit(const Problem& problem, const jitcast::cuda::Program& program,
                  const std::vector<Particle>& own) {
  const auto count = static_cast<int>(own.size());
  const int nodes = (problem.cells + 1) * (problem.cells + 1);
  Deposited result{std::vector<float>(static_cast<std::size_t>(nodes)), own};
  const example::DeviceArray<Particle> particles(own);
  const example::DeviceArray<Particle> kept(own);
  const example::DeviceArray<int> kept_count(std::vector{0});
  const example::DeviceArray<float> grid(result.grid);

  jitcast::cuda::ExactSums sums;
  sums.hold(grid.data(), result.grid.size());
  program.launch("deposit",
                 {.grid = (count + 127) / 128, .block = 128, .sums = problem.plain ? nullptr : &sums},
                 particles.data(), count, kept.data(), kept_count.data(), grid.data());
  jitcast::mpi::merge(sums, MPI_COMM_WORLD);
  sums.apply();

  grid.read(0, result.grid);
  if (problem.plain)
    MPI_Allreduce(MPI_IN_PLACE, result.grid.data(), nodes, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  int length = 0;
  kept_count.read(0, {&length, 1});
  result.kept.resize(static_cast<std::size_t>(length));
  kept.read(0, result.kept);
  return result;
}

/// Collective. The grid must have the charge of the particles that were kept.
bool check(const Deposited& result, bool speaks) {
  const std::uint64_t own = result.kept.size();
  std::uint64_t place = 0;
  MPI_Scan(&own, &place, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  place -= own;
  std::uint64_t of_order = 0;
  double charge = 0;
  for (const Particle& it : result.kept) {
    of_order += ++place * static_cast<std::uint64_t>(it.id);
    charge += it.charge;
  }
  MPI_Allreduce(MPI_IN_PLACE, &of_order, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &charge, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  std::uint64_t of_grid = 0;
  for (const float node : result.grid) of_grid = of_grid * 1'000'003 + std::bit_cast<std::uint32_t>(node);
  const double on_grid = std::accumulate(result.grid.begin(), result.grid.end(), 0.0);
  const bool is_right = std::abs(on_grid - charge) <= 1e-4 * charge;
  if (speaks) {
    std::printf("Charge %.9g, grid checksum %016" PRIx64 ", order checksum %016" PRIx64 ": %s\n", on_grid,
                of_grid, of_order, is_right ? "passed" : "FAILED");
  }
  return is_right;
}

int run(const Problem& problem, int rank, int ranks) {
  const bool can_launch = example::choose_device();
  auto request = jitcast::Request::from_file(problem.source).arch(can_launch ? "native" : "sm_90");
  request.define("CELLS", problem.cells).deterministic(!problem.plain);
  if (problem.ptx) request.output(jitcast::Output::Ptx);
  jitcast::mpi::Cache cache(MPI_COMM_WORLD);
  const jitcast::Artifact artifact = cache.get_all({request}).front().artifact();
  if (!can_launch) {
    if (rank == 0) {
      std::printf(
          "deposit for sm_90 is %s\nA rank has no CUDA driver or no device, so it cannot be launched.\n",
          artifact.fingerprint().c_str());
    }
    return 0;
  }
  const std::vector<Particle> own =
      particles_between(rank * problem.particles / ranks, (rank + 1) * problem.particles / ranks);
  return check(deposit(problem, jitcast::cuda::Program(artifact), own), rank == 0) ? 0 : 1;
}

int parse_and_run(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Problem problem;
  CLI::App app("Deposits the charge of particles on a grid, and prints checksums.");
  app.add_option("source", problem.source, "The path of deposit.cu")->required();
  app.add_option("--particles", problem.particles, "Of all ranks")->check(CLI::Range(ranks, 1'000'000'000));
  app.add_option("--cells", problem.cells, "Along each side")->check(CLI::Range(1, 16384));
  app.add_flag("--plain", problem.plain, "Without the deterministic mode");
  app.add_flag("--ptx", problem.ptx, "Load PTX and not a cubin");
  if (const std::optional<int> status = example::parse(app, argc, argv, rank == 0)) return *status;
  return run(problem, rank, ranks);
}

}  // namespace

int main(int argc, char** argv) { return example::run_on_ranks(argc, argv, parse_and_run); }
