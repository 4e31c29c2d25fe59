#pragma once

// A device and its memory. A real code would use the CUDA runtime for this. Here the driver is opened by
// hand, so that the example also starts on a machine that has none.

#include <dlfcn.h>

#include <cstddef>
#include <span>
#include <stdexcept>
#include <string>

namespace example {

/// Calls a function of the driver API, and returns its status. The arguments must have its exact types.
template <class... Arguments>
int try_driver(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  const auto function =
      reinterpret_cast<int (*)(Arguments...)>(library == nullptr ? nullptr : dlsym(library, name));
  return function == nullptr ? -1 : function(arguments...);
}

template <class... Arguments>
void driver(const char* name, Arguments... arguments) {
  const int status = try_driver(name, arguments...);
  if (status != 0)
    throw std::runtime_error(std::string(name) + " failed with CUDA error " + std::to_string(status));
}

/// 0 if there is no driver.
inline int device_count() {
  int count = 0;
  return try_driver("cuInit", 0U) == 0 && try_driver("cuDeviceGetCount", &count) == 0 ? count : 0;
}

/// As cudaSetDevice.
inline void set_device(int ordinal) {
  int device = 0;
  void* context = nullptr;
  driver("cuDeviceGet", &device, ordinal);
  driver("cuDevicePrimaryCtxRetain", &context, device);
  driver("cuCtxSetCurrent", context);
}

template <class Value>
class DeviceArray {
 public:
  explicit DeviceArray(std::span<const Value> values) {
    driver("cuMemAlloc_v2", &data_, values.size_bytes());
    write(0, values);
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { try_driver("cuMemFree_v2", data_); }

  [[nodiscard]] Value* data() const { return data_; }
  void write(std::size_t at, std::span<const Value> from) {
    driver("cuMemcpyHtoD_v2", data_ + at, from.data(), from.size_bytes());
  }
  /// Waits for the default stream.
  void read(std::size_t at, std::span<Value> to) const {
    driver("cuMemcpyDtoH_v2", to.data(), data_ + at, to.size_bytes());
  }

 private:
  Value* data_ = nullptr;
};

}  // namespace example
