// The driver functions for device memory.
#include <fmt/core.h>

#include <cstring>

#include "driver.hpp"

using namespace stand_in;

namespace {

unsigned char* range(Context& context, CUdeviceptr address, std::size_t size) {
  if (unsigned char* bytes = context.memory.find(address, size)) return bytes;
  throw Failure(
      CUDA_ERROR_INVALID_VALUE,
      fmt::format("{} bytes at {:#x} are not within an allocation of the current context", size, address));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  return api("cuMemAlloc", [&](Driver& driver) {
    Context& context = driver.current();
    require(address != nullptr && size != 0, CUDA_ERROR_INVALID_VALUE,
            "the pointer is null or the size is 0");
    *address = context.memory.allocate(size);
  });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return api("cuMemFree", [&](Driver& driver) {
    require(driver.current().memory.release(address), CUDA_ERROR_INVALID_VALUE,
            "the address is not that of an allocation of the current context");
  });
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t size) {
  return api("cuMemcpyHtoD", [&](Driver& driver) {
    Context& context = driver.current();
    if (size != 0) std::memcpy(range(context, to, size), &out(static_cast<const char*>(from)), size);
  });
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t size) {
  return api("cuMemcpyDtoH", [&](Driver& driver) {
    Context& context = driver.current();
    if (size != 0) std::memcpy(&out(static_cast<char*>(to)), range(context, from, size), size);
  });
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t size) {
  return api("cuMemcpyDtoD", [&](Driver& driver) {
    Context& context = driver.current();
    if (size != 0) std::memmove(range(context, to, size), range(context, from, size), size);
  });
}

CUresult cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t size) {
  return api("cuMemsetD8", [&](Driver& driver) {
    Context& context = driver.current();
    if (size != 0) std::memset(range(context, to, size), value, size);
  });
}

CUresult cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream stream) {
  const CUresult status =
      api("cuMemAllocAsync", [&](Driver& driver) { check_stream(driver.current(), stream); });
  return status == CUDA_SUCCESS ? cuMemAlloc_v2(address, size) : status;
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream) {
  return api("cuMemFreeAsync", [&](Driver& driver) {
    Context& context = driver.current();
    check_stream(context, stream);
    // A graph keeps the memory, which holds nothing that its next launch may count on.
    if (context.captures.contains(stream)) {
      return submit(context, stream, [&context, address] {
        for (CUdeviceptr at = address; unsigned char* byte = context.memory.find(at, 1); ++at) *byte = Poison;
      });
    }
    require(context.memory.release(address), CUDA_ERROR_INVALID_VALUE,
            "the address is not that of an allocation of the current context");
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  return api("cuMemsetD8Async", [&](Driver& driver) {
    Context& context = driver.current();
    submit(context, stream, [=, &context] { std::memset(range(context, to, size), value, size); });
  });
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  const CUresult status =
      api("cuMemcpyHtoDAsync", [&](Driver& driver) { check_not_captured(driver.current(), stream); });
  return status == CUDA_SUCCESS ? cuMemcpyHtoD_v2(to, from, size) : status;
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  const CUresult status =
      api("cuMemcpyDtoHAsync", [&](Driver& driver) { check_not_captured(driver.current(), stream); });
  return status == CUDA_SUCCESS ? cuMemcpyDtoH_v2(to, from, size) : status;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
