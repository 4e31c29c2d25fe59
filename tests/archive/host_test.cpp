// jitcast in a program that uses HDF5 itself.

#include <hdf5.h>

#include <thread>

#include "support/command.hpp"
#include "support/kernels.hpp"
#include "support/paths.hpp"

namespace jitcast::test {
namespace {

using Hdf5Host = WithArchive;

TEST_F(Hdf5Host, LibrariesLoadNoHdf5SoAnyBuildOfItIsSafe) {
  const Ran ran = run({"ldd", built("jitcast-startup")});
  EXPECT_THAT(ran.out, testing::AllOf(HasSubstr("libjitcast.so"), HasSubstr("libjitcast_mpi.so")));
  EXPECT_EQ(count_of("libhdf5", ran.out), 0U);
}

TEST_F(Hdf5Host, KernelsArePublishedAndFoundWhileAnotherThreadIsInsideHdf5) {
  // A thread-safe build holds its lock during this callback. Any other is in the middle of a call.
  std::function<void()> work = [&] {
    EXPECT_EQ(get_anew(storing(1)).origin(), Origin::Compiled);
    EXPECT_EQ(get_anew(storing(1)).origin(), Origin::Archive);
  };
  const auto callback = [](hid_t, const char*, void* data) {
    std::thread(*static_cast<std::function<void()>*>(data)).join();
    return herr_t{1};
  };
  const hid_t list = H5Pcreate(H5P_FILE_ACCESS);
  EXPECT_EQ(H5Piterate(list, nullptr, callback, &work), 1);
  EXPECT_EQ(H5Pclose(list), 0);
  EXPECT_THAT(warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace jitcast::test
