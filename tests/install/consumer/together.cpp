#include <iostream>
#include <jitcast/mpi.hpp>

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const auto request =
      jitcast::Request::from_source("k.cu", "__global__ void k() {}").arch("sm_80").name("k");
  std::cout << jitcast::mpi::Cache(MPI_COMM_WORLD).get_all({request})[0].artifact().lowered_name("k") + '\n';
  return MPI_Finalize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
