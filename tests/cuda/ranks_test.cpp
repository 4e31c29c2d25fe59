#include "cuda/gpu.hpp"
#include "jitcast/mpi.hpp"

namespace jitcast::test {
namespace {

using NativeOnRanks = WithMpi<OnGpu>;

TEST_F(NativeOnRanks, EachGetsTheArchitectureOfItsOwnDevice) {
  example::set_device(rank_in_world() % example::device_count());
  const std::vector<Result> results =
      mpi::Cache(MPI_COMM_WORLD, settings()).get_all({native(StoresValue).define("VALUE", 4)});
  EXPECT_EQ(results[0].artifact().arch(), cuda::native_arch());
  EXPECT_EQ(stored_by(cuda::Program(results[0].artifact())), 4);
}

}  // namespace
}  // namespace jitcast::test
