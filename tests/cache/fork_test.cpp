#include <unistd.h>

#include <csignal>
#include <random>
#include <thread>

#include "support/child.hpp"
#include "support/kernels.hpp"
#include "support/paths.hpp"
#include "support/workers.hpp"

namespace jitcast::test {
namespace {

using Forking = WithArchive;

TEST_F(Forking, ChildOfACompilingHostGetsItsKernelsInEveryWay) {
  const ScopedVariable toolkit("JITCAST_TOOLKIT", CountingToolkit);
  const ScopedVariable log("JITCAST_TEST_NVRTC_LOG", write(dir / "nvrtc.log", "").c_str());
  const ScopedVariable delay("JITCAST_TEST_NVRTC_DELAY", "700");
  std::optional<Cache> cache(settings());
  std::optional<Pending> pending = cache->begin_all({storing(1)});
  wait_until([] { return !workers_of(::getpid()).empty(); });

  Child inherits([&] { expect_values(std::move(*cache), {1, 2}); });
  Child has_its_own([&] { expect_values(Cache(settings()), {1, 3}); });
  Child waits([&] { EXPECT_EQ(stored_value(pending->wait()[0]), 1); });
  Child lets_go([&] {
    pending.reset();
    cache.reset();
  });
  for (Child* child : {&lets_go, &inherits, &has_its_own, &waits}) EXPECT_EQ(child->wait(), 0);
  EXPECT_EQ(stored_value(pending->wait()[0]), 1);
  EXPECT_THAT(nvrtc_runs_in(dir / "nvrtc.log"), testing::SizeIs(3));
  EXPECT_THAT(files_in(dir / "archive/claims"), testing::IsEmpty());
}

TEST_F(Forking, AtAnyInstantOfABatch) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "AddressSanitizer's allocator may be locked in the child";
#endif
  std::mt19937 random(1);
  Cache cache(settings());
  for (int value = 0; value < 20; ++value) {
    Pending pending = cache.begin_all({storing(value), storing(100 + value)});
    std::this_thread::sleep_for(std::chrono::microseconds(random() % (1U << (value % 16))));
    EXPECT_EQ(Child([&] { EXPECT_EQ(stored_value(cache.get(storing(value))), value); }).wait(), 0);
    EXPECT_EQ(stored_value(pending.wait()[1]), 100 + value);
  }
}

TEST_F(Forking, ChildKeepsWhatWasInMemoryAndTheParentsArchive) {
  const ScopedFolder here(dir.path());
  Cache cache({.archive = "relative"});
  cache.get(storing(1));
  const auto child = [&] {
    fs::create_directory("elsewhere");
    fs::current_path("elsewhere");
    EXPECT_EQ(cache.get_all({storing(1)})[0].origin(), Origin::Memory);
    cache.get(storing(2));
    EXPECT_EQ(cache.counters().compiles, 1U);
  };
  EXPECT_EQ(Child(child).wait(), 0);
  EXPECT_EQ(cache.get_all({storing(2)})[0].origin(), Origin::Archive);
}

TEST_F(Forking, WorkerEndsWithItsHostThoughAChildLivesOn) {
  const ScopedVariable toolkit("JITCAST_TOOLKIT", CountingToolkit);
  const ScopedVariable delay("JITCAST_TEST_NVRTC_DELAY", "600000");
  const ScopedFolder here(dir.path());
  const InCommon<std::atomic<bool>> may_end;
  Child host([&] {
    const Pending pending = Cache(settings()).begin_all({storing(1)});
    wait_until([] { return !workers_of(::getpid()).empty(); });
    if (::fork() == 0) wait_until([&] { return may_end->load(); });
    ::raise(SIGKILL);
  });
  EXPECT_EQ(host.wait(), Child::Killed);
  wait_until([&] { return workers_in(dir.path()).empty(); });
  *may_end = true;
}

}  // namespace
}  // namespace jitcast::test
