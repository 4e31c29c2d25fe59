// Also built and run under ThreadSanitizer, so it uses nothing of the tests' support but Scratch.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <barrier>
#include <future>
#include <optional>
#include <thread>

#include "jitcast/cache.hpp"
#include "support/scratch.hpp"

namespace jitcast::test {
namespace {

class Scopes : public testing::Test {
 protected:
  /// Which options made an artifact, as its PTX shows them.
  static std::string flags_in(const Artifact& artifact) {
    const std::string ptx = reinterpret_cast<const char*>(artifact.image().data());
    const auto has = [&](const char* text) { return ptx.find(text) != std::string::npos; };
    return ptx.substr(ptx.find(".target ") + 8, 5) + (has(".ftz.") ? " ftz" : "") +
           (has("fma.rn") ? "" : " no-fmad");
  }

  std::string flags() { return flags_in(cache.get(request)); }

  Scratch dir;
  Cache cache{{.archive = dir.path(), .defaults = Options().arch("sm_90")}};
  const Request request =
      Request::from_source("k.cu", "__global__ void k(float* p) { p[0] = p[1] * p[2] + p[3]; }")
          .output(Output::Ptx);
};

TEST_F(Scopes, OneThreadLeavingDoesNotTouchAnother) {
  std::barrier step(2);
  const std::jthread first([&] {
    {
      const Scope scope(Options().ftz(true));
      step.arrive_and_wait();  // The first has entered.
      step.arrive_and_wait();  // The second has entered.
      EXPECT_EQ(flags(), "sm_90 ftz");
    }
    step.arrive_and_wait();  // The first has left.
    EXPECT_EQ(flags(), "sm_90");
  });
  step.arrive_and_wait();
  const Scope scope(Options().fmad(false));
  step.arrive_and_wait();
  step.arrive_and_wait();
  EXPECT_EQ(flags(), "sm_90 no-fmad");
}

TEST_F(Scopes, NestAndUnwindOnAnException) {
  const Scope outer(Options().ftz(true).fmad(false));
  try {
    const Scope inner(Options().fmad(true).arch("sm_80"));
    EXPECT_EQ(flags(), "sm_80 ftz");
    cache.get(Request::from_source("bad.cu", "oops"));
    ADD_FAILURE() << "it compiled";
  } catch (const Error&) {
    EXPECT_EQ(flags(), "sm_90 ftz no-fmad");
  }
}

TEST_F(Scopes, MayEndOutOfOrder) {
  std::optional<Scope> older(Options().ftz(true));
  std::optional<Scope> younger(Options().fmad(false));
  older.reset();
  EXPECT_EQ(flags(), "sm_90 no-fmad");
  younger.reset();
  EXPECT_EQ(flags(), "sm_90");
}

TEST_F(Scopes, ReachAnotherThreadOnlyWhenCaptured) {
  CapturedScope captured;
  {
    const Scope scope(Options().ftz(true));
    EXPECT_EQ(std::async(std::launch::async, [&] { return flags(); }).get(), "sm_90");
    captured = Scope::capture();
  }
  std::jthread([&] {
    const Scope workers_own(Options().fmad(false));
    {
      const Scope handed_over(captured);
      EXPECT_EQ(flags(), "sm_90 ftz");
    }
    EXPECT_EQ(flags(), "sm_90 no-fmad");
  }).join();
}

TEST_F(Scopes, CountWhereTheCacheIsAskedUnlessTheRequestHoldsOne) {
  std::vector<Request> batch;
  {
    const Scope scope(Options().ftz(true));
    batch = {request, Request(request).scope(Scope::capture()), Request(request).scope({})};
  }
  const Scope scope(Options().fmad(false));
  std::vector<std::string> seen;
  for (const Result& result : cache.get_all(batch)) seen.push_back(flags_in(result.artifact()));
  EXPECT_THAT(seen, testing::ElementsAre("sm_90 no-fmad", "sm_90 ftz", "sm_90"));
}

TEST_F(Scopes, ManyThreadsLinkUnderTheirOwnTargets) {
  const Request kernel =
      Request::from_source("k.cu", "__device__ float f(float*); __global__ void k(float* p) { *p = f(p); }")
          .link(Fragment::from_source("f.cu", "__device__ float f(float* p) { return p[1] * p[2] + p[3]; }"))
          .output(Output::Ptx);
  const std::vector<std::pair<Target, std::string>> targets{
      {{"a", "sm_80", Options().ftz(true)}, "sm_80 ftz"},
      {{"b", "sm_86", Options().fmad(false)}, "sm_86 no-fmad"}};
  {
    std::vector<std::jthread> threads;
    threads.reserve(6);
    for (std::size_t thread = 0; thread < 6; ++thread) {
      threads.emplace_back([&, thread] {
        for (std::size_t turn = thread; turn < thread + 20; ++turn) {
          const Scope scope(targets[turn % 2].first);
          EXPECT_EQ(flags_in(cache.get(kernel)), targets[turn % 2].second);
        }
      });
    }
  }
  EXPECT_EQ(cache.counters().compiles, 4U);
  EXPECT_EQ(cache.counters().links, 2U);
}

}  // namespace
}  // namespace jitcast::test
