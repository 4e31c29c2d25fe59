#include <dlfcn.h>

#include "jitcast/cuda.hpp"
#include "support/command.hpp"
#include "support/kernels.hpp"
#include "support/paths.hpp"

namespace jitcast::test {
namespace {

class NoDriver : public WithArchive {
 protected:
  void SetUp() override {
    if (dlopen("libcuda.so.1", RTLD_NOW) != nullptr) GTEST_SKIP() << "this machine has a CUDA driver";
  }

  ScopedVariable archive{"JITCAST_ARCHIVE", (dir / "archive").c_str()};
};

TEST_F(NoDriver, ErrorSaysSoAndOtherRequestsGoOn) {
  const auto says_so = testing::ThrowsMessage<Error>(HasSubstr("there is no CUDA driver on this machine"));
  const std::vector<Result> results = Cache(settings()).get_all({storing(1).arch("native"), storing(2)});
  EXPECT_THAT([&] { return results[0].artifact(); }, says_so);
  EXPECT_EQ(results[0].error()->code(), ErrorCode::Driver);
  EXPECT_EQ(stored_value(results[1]), 2);
  EXPECT_THAT([&] { return cuda::Program(results[1].artifact()); }, says_so);
  EXPECT_THAT(cuda::native_arch, says_so);
}

TEST_F(NoDriver, ToolkitsStubIsCalledThat) {
  const fs::path stub = fs::path(CudaInclude) / "../lib/stubs/libcuda.so";
  if (!fs::exists(stub)) GTEST_SKIP() << "the toolkit has no " << stub;
  fs::create_symlink(stub, dir / "libcuda.so.1");
  const ScopedVariable path("LD_LIBRARY_PATH", dir.path().c_str());
  const Ran ran = run({built("jitcast"), "compile", write(dir / "k.cu", ""), "--arch", "native"});
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("is the toolkit's stub and not a CUDA driver"));
}

TEST_F(NoDriver, SolverFetchesTheKernelThatTheShortExamplesDo) {
  const auto example = [](const std::string& program, const Words& arguments = {}) {
    const std::string source = in_source("apps/examples/heat/diffuse.cu");
    const Ran ran = run(Words{Mpiexec, "-n", "2", program, source} + arguments);
    EXPECT_EQ(ran.status, 0) << ran.err;
    return ran.out;
  };
  const std::string solver = example(built("jitcast-heat"), {"--order", "2"});
  EXPECT_THAT(solver, HasSubstr("cannot launch"));
  const std::string line = "_Z7diffuseILi1EEvPdPKdS2_di is in " + solver.substr(solver.find('\n') - 32, 33);
  EXPECT_EQ(example(built("jitcast-stencil-c")), line);
  if (!fs::exists(built("jitcast-stencil-fortran")))
    GTEST_SKIP() << "there is no Fortran compiler for the third example";
  EXPECT_EQ(example(built("jitcast-stencil-fortran")), line);
}

}  // namespace
}  // namespace jitcast::test
