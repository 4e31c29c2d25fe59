// The heat equation on a periodic unit square, cut into one slab of rows for each rank.
//
//   mpirun -n 4 jitcast-heat apps/examples/heat/diffuse.cu [--cells 64] [--order 2|4|6] [--steps 50] [--ptx]
//
// The stencil is compiled for the grid, the order and the device of this run, while the ranks set up their
// slabs. The result is checked against the analytic solution. --ptx leaves the last step of compiling to the
// driver.

#include <mpi.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <bit>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <jitcast/cuda.hpp>
#include <jitcast/mpi.hpp>
#include <numbers>
#include <vector>

#include "../ranks.hpp"

namespace {

using Field = example::DeviceArray<double>;

constexpr double WaveX = 2 * std::numbers::pi;
constexpr double WaveY = 4 * std::numbers::pi;
constexpr double Decay = WaveX * WaveX + WaveY * WaveY;
constexpr double Courant = 0.125;  // The time step, in units of the squared width of a cell.

struct Stencil {
  const char* weights;
  double error;  ///< The factor of its leading error term.
};

constexpr std::array Stencils{Stencil{"-2.0, 1.0", 1.0 / 12},
                              Stencil{"-5.0 / 2, 4.0 / 3, -1.0 / 12", 1.0 / 90},
                              Stencil{"-49.0 / 18, 3.0 / 2, -3.0 / 20, 1.0 / 90", 1.0 / 560}};

struct Problem {
  std::string source;
  int cells = 64;
  int order = 4;
  int steps = 50;
  bool ptx = false;

  [[nodiscard]] int radius() const { return order / 2; }
  [[nodiscard]] const Stencil& stencil() const { return Stencils.at(static_cast<std::size_t>(radius() - 1)); }
  [[nodiscard]] std::string kernel() const { return "diffuse<" + std::to_string(radius()) + ">"; }
  [[nodiscard]] double time_step() const { return Courant / cells / cells; }

  [[nodiscard]] double exact(int x, int y, int step) const {
    return std::sin(WaveX * x / cells + 1) * std::sin(WaveY * y / cells + 1) *
           std::exp(-Decay * step * time_step());
  }

  /// Twice what the stencil and the midpoint rule are known to lose, and a little for rounding.
  [[nodiscard]] double tolerance() const {
    const double rate =
        stencil().error * std::pow(WaveY / cells, order) + std::pow(Decay * time_step(), 2) / 6;
    return 2 * rate * Decay * steps * time_step() + 1e-15 * (steps + 1);
  }
};

/// This rank's rows, between two halos.
class Slab {
 public:
  explicit Slab(const Problem& problem) : problem_(problem) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    first_ = rank_ * problem.cells / ranks_;
    rows_ = (rank_ + 1) * problem.cells / ranks_ - first_;
    values_.resize(start_of(rows_ + problem.radius()));
    for_each_cell([&](int x, int y, double& value) { value = problem.exact(x, y, 0); });
  }

  void solve(const jitcast::cuda::Program& program) {
    Field now(values_);
    Field middle(values_);
    const jitcast::cuda::Launch shape{.grid = {(problem_.cells + 31) / 32, (rows_ + 3) / 4},
                                      .block = {32, 4}};
    const std::string kernel = problem_.kernel();
    for (int step = 0; step < problem_.steps; ++step) {
      exchange_halos(now);
      program.launch(kernel, shape, middle.data(), now.data(), now.data(), Courant / 2, rows_);
      exchange_halos(middle);
      program.launch(kernel, shape, now.data(), now.data(), middle.data(), Courant, rows_);
    }
    now.read(0, values_);
  }

  /// Collective. The checksum covers every bit of the whole field, however it is cut.
  bool check() {
    double error = 0;
    std::uint64_t checksum = 0;
    for_each_cell([&](int x, int y, double value) {
      error = std::max(
          error, std::isfinite(value) ? std::abs(value - problem_.exact(x, y, problem_.steps)) : HUGE_VAL);
      checksum +=
          std::bit_cast<std::uint64_t>(value) * static_cast<std::uint64_t>(2 * (y * problem_.cells + x) + 1);
    });
    MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    const bool is_right = error <= problem_.tolerance();
    if (rank_ == 0) {
      std::printf("Error %.3e, allowed %.3e, checksum %016" PRIx64 ": %s\n", error, problem_.tolerance(),
                  checksum, is_right ? "passed" : "FAILED");
    }
    return is_right;
  }

 private:
  [[nodiscard]] std::size_t start_of(int row) const {
    return static_cast<std::size_t>(row + problem_.radius()) * static_cast<std::size_t>(problem_.cells);
  }

  template <class Visit>
  void for_each_cell(Visit visit) {
    std::size_t at = start_of(0);
    for (int y = first_; y < first_ + rows_; ++y) {
      for (int x = 0; x < problem_.cells; ++x) visit(x, y, values_[at++]);
    }
  }

  /// Through the host, so that any MPI will do.
  void exchange_halos(Field& field) const {
    std::vector<double> halo(start_of(0));
    const auto shift = [&](int from_row, int to_row, int step) {
      field.read(start_of(from_row), halo);
      MPI_Sendrecv_replace(halo.data(), static_cast<int>(halo.size()), MPI_DOUBLE,
                           (rank_ + ranks_ + step) % ranks_, 0, (rank_ + ranks_ - step) % ranks_, 0,
                           MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      field.write(start_of(to_row), halo);
    };
    shift(rows_ - problem_.radius(), -problem_.radius(), 1);
    shift(0, rows_, -1);
  }

  const Problem& problem_;
  int rank_ = 0;
  int ranks_ = 0;
  int first_ = 0;
  int rows_ = 0;
  std::vector<double> values_;
};

int run(const Problem& problem, bool speaks) {
  const bool can_launch = example::choose_device();
  jitcast::mpi::Cache cache(MPI_COMM_WORLD);
  auto request = jitcast::Request::from_file(problem.source).arch(can_launch ? "native" : "sm_90");
  request.define("CELLS", problem.cells).define("WEIGHTS", problem.stencil().weights).name(problem.kernel());
  if (problem.ptx) request.output(jitcast::Output::Ptx);

  jitcast::Pending kernels = cache.begin_all({request});
  Slab slab(problem);
  const jitcast::Artifact artifact = kernels.wait().front().artifact();

  if (speaks) {
    std::printf("%s for %s is %s\n", problem.kernel().c_str(), artifact.arch().c_str(),
                artifact.fingerprint().c_str());
    if (!can_launch) std::printf("A rank has no CUDA driver or no device, so the solver cannot launch it.\n");
  }
  if (!can_launch) return 0;
  slab.solve(jitcast::cuda::Program(artifact));
  return slab.check() ? 0 : 1;
}

int parse_and_run(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  Problem problem;
  CLI::App app("Solves the heat equation, and checks the result.");
  app.add_option("source", problem.source, "The path of diffuse.cu")->required();
  app.add_option("--cells", problem.cells, "Along each side")->check(CLI::Range(8, 16384));
  app.add_option("--order", problem.order, "Of the stencil")->check(CLI::IsMember({2, 4, 6}));
  app.add_option("--steps", problem.steps, "In time")->check(CLI::Range(0, 1'000'000'000));
  app.add_flag("--ptx", problem.ptx, "Load PTX and not a cubin");
  app.callback([&] {
    if (problem.cells / ranks < problem.radius())
      throw CLI::ValidationError("--cells", "too few to give each rank a halo's worth of rows");
  });
  if (const std::optional<int> status = example::parse(app, argc, argv, rank == 0)) return *status;
  return run(problem, rank == 0);
}

}  // namespace

int main(int argc, char** argv) { return example::run_on_ranks(argc, argv, parse_and_run); }
