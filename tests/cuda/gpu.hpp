#pragma once

// These tests run on whichever libcuda.so.1 the loader finds: the stand-in of tests/stand_in, or a real
// driver.

#include <cstdlib>
#include <vector>

#include "device.hpp"
#include "jitcast/cuda.hpp"
#include "support/kernels.hpp"

namespace jitcast::test {

using example::DeviceArray;
using example::driver;

bool on_stand_in();

/// Device 0's primary context is current.
class OnGpu : public WithArchive {
 protected:
  OnGpu() { example::set_device(0); }

  /// For the current device: a cubin, or PTX for the stand-in.
  static Request native(const std::string& text);
  cuda::Program load(const Request& request) { return cuda::Program(get_anew(request).artifact()); }
};

/// For tests that start MPI or run mpiexec.
template <class Fixture>
class WithMpi : public Fixture {
 protected:
  void SetUp() override {
    if (std::getenv("JITCAST_TEST_NO_MPI") != nullptr) GTEST_SKIP() << "it needs MPI";
  }
};

template <class Value>
std::vector<Value> values_of(const DeviceArray<Value>& array, std::size_t count) {
  std::vector<Value> values(count);
  array.read(0, values);
  return values;
}

/// Starts MPI, which ends with the program. A test that runs mpiexec cannot follow.
int rank_in_world();

/// Runs one thread of a kernel that stores an int, in the current context.
int stored_by(const cuda::Program& program, std::string_view kernel = "k");

}  // namespace jitcast::test
