// Runs on any number of ranks.

#include "deterministic/fixture.hpp"
#include "jitcast/mpi.hpp"

namespace jitcast::test {
namespace {

class MergedSums : public WithMpi<OnGpuExactly> {
 protected:
  void SetUp() override {
    WithMpi::SetUp();
    if (IsSkipped()) return;
    rank = rank_in_world();
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }

  /// Each rank adds its own stretch of `terms`, with a shape of its own.
  template <class Real>
  std::vector<Real> merged(const std::vector<Real>& start, const std::vector<Real>& terms) {
    const Request request = native(R"(
      extern "C" __global__ void k(Real* out, int targets, const Real* in, int first, int end) {
        const int at = first + blockIdx.x * blockDim.x + threadIdx.x;
        if (at < end) atomicAdd(&out[at % targets], in[at]);
      })")
                                .define("Real", sizeof(Real) == 4 ? "float" : "double")
                                .deterministic(true);
    const cuda::Program program(mpi::Cache(MPI_COMM_WORLD, settings()).get_all({request}).front().artifact());
    const DeviceArray<Real> out(start);
    const DeviceArray<Real> in(terms);
    const auto count = static_cast<int>(terms.size());
    cuda::ExactSums sums;
    sums.hold(out.data(), start.size());
    program.launch("k", {.grid = count / ranks / 32 + 1, .block = 32 + rank, .sums = &sums}, out.data(),
                   static_cast<int>(start.size()), in.data(), rank * count / ranks,
                   (rank + 1) * count / ranks);
    mpi::merge(sums, MPI_COMM_WORLD);
    sums.apply();
    return values_of(out, start.size());
  }

  template <class Real>
  void check_hard_cases() {
    std::vector<Real> start(200);
    start[7] = 5;
    const std::vector<Real> terms = hard_terms<Real>(start.size(), 2);
    EXPECT_EQ(bits_of(merged(start, terms)), bits_of(reference_sums(start, terms)));
  }

  int rank = 0;
  int ranks = 0;
};

TEST_F(MergedSums, MatchBigIntegers) {
  check_hard_cases<float>();
  check_hard_cases<double>();
}

TEST_F(MergedSums, FollowTheRulesForSpecialValues) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_EQ(bits_of(merged<double>({1, 1, 1, -0.0, -0.0}, {HUGE_VAL, 1, 1, -0.0, -0.0,  //
                                                           -HUGE_VAL, -HUGE_VAL, -nan, -0.0, 0.0})),
            bits_of<double>({nan, -HUGE_VAL, nan, -0.0, 0.0}));
}

TEST_F(MergedSums, MisuseFailsOnEveryRank) {
  const auto merging = [](cuda::ExactSums& sums, MPI_Comm comm, const std::string& message) {
    EXPECT_THAT([&] { mpi::merge(sums, comm); }, testing::ThrowsMessage<Error>(HasSubstr(message)));
  };
  const DeviceArray<float> out(std::vector<float>(4));
  cuda::ExactSums sums;
  sums.hold(out.data(), 2);
  merging(sums, MPI_COMM_NULL, "MPI_COMM_NULL");
  mpi::merge(sums, MPI_COMM_WORLD);
  const cuda::Program program = load(kernel("float", "atomicAdd(out, 1);").deterministic(true));
  EXPECT_THAT([&] { program.launch("k", {.sums = &sums}, out.data(), out.data()); },
              testing::ThrowsMessage<Error>(HasSubstr("apply them before the next launch")));
  if (rank > 0) sums.apply();
  merging(sums, MPI_COMM_WORLD, "merged already");
  sums.apply();
  if (ranks == 1) return;
  sums.hold(out.data() + 2, rank == 1 ? 1 : 2);
  merging(sums, MPI_COMM_WORLD, "the same types and lengths");
}

}  // namespace
}  // namespace jitcast::test
