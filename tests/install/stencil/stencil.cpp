// What apps/examples/stencil.c and stencil.f90 do.

#include <iostream>
#include <jitcast/mpi.hpp>

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  auto request = jitcast::Request::from_file(argv[1]).arch("sm_90");
  request.define("CELLS", 64).define("WEIGHTS", "-2.0, 1.0").name("diffuse<1>");
  const jitcast::Artifact kernel = jitcast::mpi::Cache(MPI_COMM_WORLD).get_all({request})[0].artifact();
  std::cout << kernel.lowered_name("diffuse<1>") + " is in " + kernel.fingerprint() + '\n';
  return MPI_Finalize();
} catch (const jitcast::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
} catch (...) {
  return 2;
}
