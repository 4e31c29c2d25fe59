#include <bit>
#include <cstdlib>
#include <thread>

#include "fixture.hpp"

namespace stand_in {
namespace {

using testing::AllOf;
using testing::HasSubstr;

CUresult try_load(const std::string& image, std::string& log) {
  log.assign(200, '\0');
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), std::bit_cast<void*>(log.size())};
  CUlibrary library = nullptr;
  const CUresult result =
      cuLibraryLoadData(&library, image.c_str(), options.data(), values.data(), 2, nullptr, nullptr, 0);
  log.resize(std::bit_cast<std::size_t>(values[1]));
  if (result == CUDA_SUCCESS) check(cuLibraryUnload(library));
  return result;
}

TEST(StandInDeathTest, NothingWorksWithoutADevice) {
  // This style starts the program anew, so cuInit has not run.
  testing::GTEST_FLAG(death_test_style) = "threadsafe";
  const auto probe = [] {
    ::setenv("STAND_IN_DEVICES", "", 1);
    int count = 0;
    return cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED && cuInit(0) == CUDA_ERROR_NO_DEVICE &&
           cuCtxSynchronize() == CUDA_ERROR_NOT_INITIALIZED;
  };
  EXPECT_EXIT(std::_Exit(probe() ? 0 : 1), testing::ExitedWithCode(0), "");
}

TEST_F(StandIn, UnknownInstructionFailsTheLoad) {
  std::string log;
  for (const char* line : {"frob.u32 %r1, %r2;", "add.frob.u32 %r1, %r2, 1;", "add.sat.u32 %r1, %r2, 1;",
                           "add.rn.rz.f32 %r1, %r2, %r2;", "add.f16 %r1, %r2, %r2;", "mul.u32 %r1, %r2, 1;",
                           "cvt.rn.s32.f32 %r1, %r2;", "add.u32 %r1, %r2;", "mov.u32 %r1, %clock;"}) {
    EXPECT_EQ(try_load(ptx_with(line), log), CUDA_ERROR_INVALID_PTX) << line;
    EXPECT_THAT(log, AllOf(HasSubstr("line 6"), HasSubstr(line)));
    EXPECT_THAT(stand_in_last_failure(), HasSubstr(log));
  }
}

TEST_F(StandIn, OnlyWholePtxLoads) {
  std::string log;
  const std::string ptx = ptx_with("add.u32 %r1, %r2, 1;");
  EXPECT_EQ(try_load(ptx + '\0' + '\0', log), CUDA_SUCCESS);
  EXPECT_EQ(try_load(ptx.substr(0, ptx.size() - 2), log), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(try_load(ptx_with("bra nowhere;"), log), CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(try_load(compile("__device__ void f(); __global__ void k() { f(); }", {"-rdc=true"}), log),
            CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(try_load("\177ELF", log), CUDA_ERROR_NOT_SUPPORTED);
}

TEST_F(StandIn, EachContextHasItsOwnVariablesFunctionsAndStreams) {
  CUlibrary library = load(compile(R"(__device__ int n = 5; extern "C" __global__ void k() { ++n; })"));
  const auto value = [&] {
    CUdeviceptr address = 0;
    check(cuLibraryGetGlobal(&address, nullptr, library, "n"));
    return download<int>(address, 1)[0];
  };
  CUfunction first = function(library);
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, 0));
  check(launch(first, {}));
  CUcontext other = nullptr;
  check(cuCtxCreate_v2(&other, 0, 0));
  EXPECT_EQ(value(), 5);
  EXPECT_EQ(launch(first, {}), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(cuStreamSynchronize(stream), CUDA_ERROR_INVALID_HANDLE);
  CUfunction second = function(library);
  check(cuCtxDestroy(other));
  EXPECT_EQ(launch(second, {}), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(value(), 6);
  std::thread([&] { EXPECT_EQ(launch(first, {}), CUDA_ERROR_INVALID_CONTEXT); }).join();
  check(cuLibraryUnload(library));
  libraries.clear();
  EXPECT_EQ(launch(first, {}), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(StandIn, ResetKeepsThePrimaryHandleButNotItsFunctions) {
  CUlibrary library = load(ptx_with(""));
  CUcontext primary = nullptr;
  CUcontext again = nullptr;
  check(cuDevicePrimaryCtxRetain(&primary, 0));
  check(cuCtxSetCurrent(primary));
  CUfunction stale = function(library);
  check(cuDevicePrimaryCtxReset(0));
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  check(cuDevicePrimaryCtxRetain(&again, 0));
  EXPECT_EQ(again, primary);
  EXPECT_EQ(launch(stale, {}), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(launch(function(library), {}), CUDA_SUCCESS);
  check(cuDevicePrimaryCtxRelease(0));
  check(cuDevicePrimaryCtxRelease(0));
  EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
  check(cuCtxSetCurrent(context));
}

TEST_F(StandIn, NewerPtxHasNoBinaryForTheDevice) {
  CUkernel kernel = nullptr;
  CUfunction result = nullptr;
  CUcontext old = nullptr;
  EXPECT_EQ(cuLibraryGetKernel(&kernel, load(ptx_with("")), "missing"), CUDA_ERROR_NOT_FOUND);
  check(cuLibraryGetKernel(&kernel, libraries[0], "k"));
  check(cuCtxCreate_v2(&old, 0, 1));
  EXPECT_EQ(cuKernelGetFunction(&result, kernel), CUDA_ERROR_NO_BINARY_FOR_GPU);
  check(cuCtxDestroy(old));
}

TEST_F(StandIn, LaunchLimitsHold) {
  CUfunction kernel = function(load(ptx_with(".shared .b8 s[1024]; st.shared.u8 [s], 1;")));
  for (const Shape shape :
       {Shape{0, 1}, Shape{1, 0}, Shape{1, 1025}, Shape{1U << 31, 1}, Shape{1, 1, 47 * 1024 + 1}}) {
    EXPECT_EQ(launch(kernel, shape), CUDA_ERROR_INVALID_VALUE);
  }
  EXPECT_EQ(launch(kernel, {1, 1024, 47 * 1024}), CUDA_SUCCESS);
  const auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  EXPECT_EQ(cuFuncSetAttribute(kernel, limit, 98 * 1024 + 1), CUDA_ERROR_INVALID_VALUE);
  check(cuFuncSetAttribute(kernel, limit, 98 * 1024));
  EXPECT_EQ(launch(kernel, {1, 1, 98 * 1024}), CUDA_SUCCESS);
}

TEST_F(StandIn, ParametersAreLaidOutWithPadding) {
  CUkernel kernel = nullptr;
  check(cuLibraryGetKernel(&kernel, load(compile(R"(extern "C" __global__ void k(char, float4) {})")), "k"));
  std::size_t offset = 0;
  std::size_t size = 0;
  check(cuKernelGetParamInfo(kernel, 1, &offset, &size));
  EXPECT_EQ(offset, 16U);
  EXPECT_EQ(size, 16U);
  EXPECT_EQ(cuKernelGetParamInfo(kernel, 2, &offset, &size), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(StandIn, CopiesStayWithinAnAllocation) {
  const CUdeviceptr address = upload<char>({1, 2, 3, 4});
  check(cuMemcpyDtoD(address, address + 2, 2));
  check(cuMemsetD8(address + 3, 9, 1));
  EXPECT_THAT(download<char>(address, 4), testing::ElementsAre(3, 4, 3, 9));
  EXPECT_EQ(cuMemsetD8(address + 3, 9, 2), CUDA_ERROR_INVALID_VALUE);
  check(cuMemFree(address));
  EXPECT_EQ(cuMemFree(address), CUDA_ERROR_INVALID_VALUE);
}

}  // namespace
}  // namespace stand_in
