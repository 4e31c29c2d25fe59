/* One kernel for all ranks, from C.
 *
 *   mpirun -n 4 jitcast-stencil-c apps/examples/heat/diffuse.cu */

#include <jitcast/jitcast_mpi.h>
#include <stdio.h>

static void check(jitcast_status status) {
  if (status == JITCAST_OK) return;
  fprintf(stderr, "%s\n", jitcast_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  jitcast_cache* cache = NULL;
  jitcast_request* stencil = NULL;
  jitcast_batch* batch = NULL;
  jitcast_artifact* kernel = NULL;
  check(jitcast_mpi_cache_create(MPI_COMM_WORLD, NULL, &cache));
  jitcast_request_from_file(argc > 1 ? argv[1] : "diffuse.cu", &stencil);
  jitcast_request_set(stencil, "arch", "sm_90");
  jitcast_request_define_int(stencil, "CELLS", 64);
  jitcast_request_define(stencil, "WEIGHTS", "-2.0, 1.0");
  jitcast_request_name(stencil, "diffuse<1>");
  check(jitcast_get_all(cache, 1, &stencil, &batch)); /* A mistake in the lines above shows here too. */
  check(jitcast_batch_artifact(batch, 0, &kernel));

  /* With a GPU, jitcast_program_load and jitcast_program_launch would come next. */
  const char* symbol = NULL;
  const char* fingerprint = NULL;
  check(jitcast_artifact_lowered_name(kernel, "diffuse<1>", &symbol));
  check(jitcast_artifact_fingerprint(kernel, &fingerprint));
  if (rank == 0) printf("%s is in %s\n", symbol, fingerprint);

  jitcast_artifact_destroy(kernel);
  jitcast_batch_destroy(batch);
  jitcast_request_destroy(stencil);
  jitcast_cache_destroy(cache);
  return MPI_Finalize();
}
