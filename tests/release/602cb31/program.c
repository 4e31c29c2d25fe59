/* Written for 602cb31, and never to be adapted to a later version. It uses every function and enumerator of
 * the C API. Each rank runs it on the stand-in driver, in a copy of site/. */

#include <dlfcn.h>
#include <jitcast/jitcast_mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect_at(int line, int holds) {
  if (holds) return;
  fprintf(stderr, "program.c:%d failed; the last error is: %s\n", line, jitcast_last_error());
  exit(1);
}
#define EXPECT(holds) expect_at(__LINE__, holds)
#define OK(call) EXPECT((call) == JITCAST_OK)

/* ISO C has no cast from the pointer that dlsym gives. */
static void find_in_driver(const char* name, void* function) {
  void* found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  *(void**)function = found;
}

static void count(const char* message, void* counter) { *(int*)counter += *message != '\0'; }

static jitcast_request* make_kernel(jitcast_cache* cache) {
  jitcast_request* source = NULL;
  jitcast_request* image = NULL;
  jitcast_request* file = NULL;
  jitcast_request* kernel = NULL;
  jitcast_artifact* compiled = NULL;
  const void* bytes = NULL;
  size_t size = 0;
  OK(jitcast_fragment_from_source("two.cu", "__device__ int two() { return 2; }", &source));
  OK(jitcast_get(cache, source, &compiled));
  OK(jitcast_artifact_image(compiled, &bytes));
  OK(jitcast_artifact_size(compiled, &size));
  OK(jitcast_fragment_from_image("two", bytes, size, &image));
  OK(jitcast_fragment_from_file("limit.cu", &file));
  OK(jitcast_request_from_source("k.cu",
                                 "#include <units.h>\n#include <a.h>\n#warning hello\n"
                                 "__device__ int two(); __device__ double limit(double), out;\n"
                                 "template <int> __global__ void k(double x) {\n"
                                 "  out = METRE + A + TEXT + DOUBLE + FLOAT + WORD + two() * limit(x); }",
                                 &kernel));
  OK(jitcast_request_set(kernel, "output", "ptx"));
  OK(jitcast_request_set(kernel, "label", "mine"));
  OK(jitcast_request_set(kernel, "fmad", "false"));
  OK(jitcast_request_define(kernel, "TEXT", "(1 + 1)"));
  OK(jitcast_request_define_int(kernel, "MOST", 4));
  OK(jitcast_request_define_double(kernel, "DOUBLE", 0.5));
  OK(jitcast_request_define_float(kernel, "FLOAT", 0.25F));
  OK(jitcast_request_option(kernel, "-DWORD=16"));
  OK(jitcast_request_include_dir(kernel, "include"));
  OK(jitcast_request_header(kernel, "a.h", "#define A 1"));
  OK(jitcast_request_may_include(kernel, "a.h"));
  OK(jitcast_request_name(kernel, "k<1>"));
  OK(jitcast_request_name(kernel, "&out"));
  OK(jitcast_request_link(kernel, image));
  OK(jitcast_request_link(kernel, file));
  OK(jitcast_artifact_destroy(compiled));
  OK(jitcast_request_destroy(source));
  OK(jitcast_request_destroy(image));
  OK(jitcast_request_destroy(file));
  return kernel;
}

static void launch(const jitcast_artifact* artifact) {
  int (*retain)(void**, int) = NULL;
  int (*set_current)(void*) = NULL;
  int (*to_host)(void*, uint64_t, size_t) = NULL;
  void* handle = NULL;
  find_in_driver("cuDevicePrimaryCtxRetain", (void*)&retain);
  find_in_driver("cuCtxSetCurrent", (void*)&set_current);
  find_in_driver("cuMemcpyDtoH_v2", (void*)&to_host);
  jitcast_program* program = NULL;
  OK(jitcast_program_load(artifact, &program));
  EXPECT(jitcast_program_function(program, "k<1>", &handle) == JITCAST_ERROR_DRIVER);
  EXPECT(retain(&handle, 0) == 0 && set_current(handle) == 0);
  OK(jitcast_program_function(program, "k<1>", &handle));

  const unsigned one[] = {1, 1, 1};
  double x = 9;
  void* arguments[] = {&x};
  size_t size = sizeof x;
  uint64_t address = 0;
  OK(jitcast_program_launch(program, "k<1>", one, one, 0, NULL, 1, arguments, &size));
  OK(jitcast_program_variable(program, "&out", &address, &size));
  EXPECT(to_host(&x, address, size) == 0 && x == 127.75);
  OK(jitcast_program_destroy(program));
}

static void look_at(const jitcast_artifact* artifact) {
  const char* text = "";
  OK(jitcast_artifact_lowered_name(artifact, "k<1>", &text));
  EXPECT(strcmp(text, "_Z1kILi1EEvd") == 0);
  OK(jitcast_artifact_fingerprint(artifact, &text));
  EXPECT(strlen(text) == 32);
  OK(jitcast_artifact_arch(artifact, &text));
  EXPECT(strcmp(text, "sm_90") == 0);
  OK(jitcast_artifact_log(artifact, &text));
  EXPECT(strstr(text, "hello") != NULL);
}

/* Asks for a kernel, whose origin must be `expected`, and for a file that is not there. */
static void ask(jitcast_cache* cache, const jitcast_request* kernel, jitcast_origin expected) {
  jitcast_request* requests[] = {NULL, NULL};
  jitcast_batch* batch = NULL;
  jitcast_artifact* artifact = NULL;
  jitcast_origin origin = JITCAST_FROM_MEMORY;
  uint64_t failures = 0;
  OK(jitcast_request_copy(kernel, &requests[0]));
  OK(jitcast_request_from_file("absent.cu", &requests[1]));
  OK(jitcast_cache_refresh(cache));
  EXPECT(jitcast_get_all(cache, 2, requests, &batch) == JITCAST_ERROR_INPUT);
  OK(jitcast_batch_origin(batch, 0, &origin));
  EXPECT(origin == expected);
  OK(jitcast_batch_destroy(batch));
  OK(jitcast_begin_all(cache, 1, requests, &batch));
  OK(jitcast_batch_wait(batch));
  OK(jitcast_batch_artifact(batch, 0, &artifact));
  OK(jitcast_cache_counter(cache, "failures", &failures));
  EXPECT(failures == 1);
  look_at(artifact);
  if (expected == JITCAST_FROM_COMPILER) launch(artifact);
  OK(jitcast_artifact_destroy(artifact));
  OK(jitcast_batch_destroy(batch));
  OK(jitcast_request_destroy(requests[0]));
  OK(jitcast_request_destroy(requests[1]));
  OK(jitcast_cache_destroy(cache));
}

int main(int argc, char** argv) {
  const int numbers[] = {
      JITCAST_OK,           JITCAST_ERROR_INPUT,  JITCAST_ERROR_COMPILE, JITCAST_ERROR_TOOLKIT,
      JITCAST_ERROR_SYSTEM, JITCAST_ERROR_DRIVER, JITCAST_FROM_MEMORY,   JITCAST_FROM_ARCHIVE,
      JITCAST_FROM_COMPILER};
  for (int at = 0; at < 9; ++at) EXPECT(numbers[at] == (at < 6 ? at : at - 5));

  int provided = 0;
  int messages = 0;
  jitcast_settings* settings = NULL;
  jitcast_cache* cache = NULL;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  OK(jitcast_settings_create(&settings));
  OK(jitcast_settings_set(settings, "archive", "together"));
  OK(jitcast_settings_set(settings, "arch", "sm_90"));
  OK(jitcast_settings_set(settings, "explain", "true"));
  OK(jitcast_settings_on_message(settings, count, &messages));
  OK(jitcast_mpi_cache_create(MPI_COMM_WORLD, settings, &cache));
  jitcast_request* kernel = make_kernel(cache);
  ask(cache, kernel, JITCAST_FROM_COMPILER);
  OK(jitcast_mpi_cache_create_f(MPI_Comm_c2f(MPI_COMM_WORLD), settings, &cache));
  ask(cache, kernel, JITCAST_FROM_ARCHIVE);
  OK(jitcast_cache_create(settings, &cache));
  ask(cache, kernel, JITCAST_FROM_ARCHIVE);
  MPI_Allreduce(MPI_IN_PLACE, &messages, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT(messages > 0);
  OK(jitcast_request_destroy(kernel));
  OK(jitcast_settings_destroy(settings));
  return MPI_Finalize();
}
