#include "cuda/gpu.hpp"

#include <mpi.h>

#include "support/verdict.hpp"

namespace jitcast::test {

bool on_stand_in() { return example::try_driver("stand_in_loaded_libraries") >= 0; }

Request OnGpu::native(const std::string& text) {
  return from_text(text).arch("native").output(on_stand_in() ? Output::Ptx : Output::Cubin);
}

int rank_in_world() {
  static const int rank = [] {
    int own = 0;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    return own;
  }();
  return rank;
}

int stored_by(const cuda::Program& program, std::string_view kernel) {
  const DeviceArray<int> out(std::vector{-1});
  program.launch(kernel, {}, out.data());
  return values_of(out, 1).front();
}

}  // namespace jitcast::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (testing::GTEST_FLAG(list_tests)) return jitcast::test::run_tests();
  if (jitcast::test::on_stand_in() != (std::getenv("STAND_IN_DEVICES") != nullptr)) {
    std::cout << (jitcast::test::on_stand_in()
                      ? "the driver is the stand-in, but STAND_IN_DEVICES is not set\n"
                      : "STAND_IN_DEVICES is set, but the loader finds no stand-in\n");
    return 1;
  }
  if (example::device_count() == 0) {
    std::cout << "skipped: there is no CUDA driver or no device\n";
    return jitcast::test::Skipped;
  }
  const int status = jitcast::test::run_tests();
  int has_mpi = 0;
  MPI_Initialized(&has_mpi);
  if (has_mpi != 0) MPI_Finalize();
  return status;
}
