#include "base/cpus.hpp"

#include <gtest/gtest.h>

#include "support/scratch.hpp"

namespace jitcast::test {
namespace {

TEST(CompilesThatFit, FollowTheTightestGroupOfVersion2) {
  const Scratch root;
  EXPECT_EQ(compiles_that_fit(root.path()), 16);
  write(root / "proc/self/cgroup", "0::/job:7/step/task\n");
  write(root / "sys/fs/cgroup/job:7/step/task/memory.max", "max\n");
  write(root / "sys/fs/cgroup/job:7/step/task/cpu.max", "max 100000\n");
  EXPECT_EQ(compiles_that_fit(root.path()), 16);
  write(root / "sys/fs/cgroup/job:7/memory.max", "2147483648\n");
  EXPECT_EQ(compiles_that_fit(root.path()), 4);
  write(root / "sys/fs/cgroup/cpu.max", "250000 100000\n");
  EXPECT_EQ(compiles_that_fit(root.path()), 3);
  write(root / "sys/fs/cgroup/job:7/step/memory.max", "4096\n");
  EXPECT_EQ(compiles_that_fit(root.path()), 1);
}

TEST(CompilesThatFit, FollowTheTightestGroupOfVersion1) {
  const Scratch root;
  write(root / "proc/self/cgroup", "5:pids:/\n4:cpu,cpuacct:/job\n3:memory:/job/task\n");
  write(root / "sys/fs/cgroup/memory/job/task/memory.limit_in_bytes", "9223372036854771712\n");
  write(root / "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n");
  write(root / "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(compiles_that_fit(root.path()), 16);
  write(root / "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "500000\n");
  EXPECT_EQ(compiles_that_fit(root.path()), 5);
  write(root / "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1073741824\n");
  EXPECT_EQ(compiles_that_fit(root.path()), 2);
}

}  // namespace
}  // namespace jitcast::test
