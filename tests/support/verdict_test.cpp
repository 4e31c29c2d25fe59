// What the test programs tell ctest.

#include "support/verdict.hpp"

#include "support/command.hpp"
#include "support/kernels.hpp"
#include "support/paths.hpp"

namespace jitcast::test {
namespace {

const Words WithMpi{Mpiexec, "-n", "1", built("jitcast-rank-tests")};

TEST(Verdict, PatternThatMatchesNothingFails) {
  const ScopedVariable path("LD_LIBRARY_PATH", built("../stand-in").c_str());
  const ScopedVariable devices("STAND_IN_DEVICES", "90");
  for (const Words& program : {Words{built("jitcast-tests")},
                               {built("jitcast-shared-tests")},
                               {built("jitcast-gpu-tests")},
                               WithMpi}) {
    const Ran ran = run(program + Words{"--gtest_filter=*:Renamed.*"});
    EXPECT_EQ(ran.status, 1) << program.back();
    EXPECT_THAT(ran.out, HasSubstr("no test matches \"Renamed.*\""));
    EXPECT_EQ(run(program + Words{"--gtest_filter=-*"}).status, 1) << program.back();
  }
}

TEST(Verdict, SkippedTestIsNoPassAndSaysWhy) {
  const Ran ran = run(WithMpi + Words{"--gtest_filter=Collective.IntercommunicatorMeansBothGroups"});
  EXPECT_EQ(ran.status, Skipped);
  EXPECT_THAT(ran.out, HasSubstr("skipped: Collective.IntercommunicatorMeansBothGroups: needs two ranks"));
}

TEST(Verdict, WrongDriverFails) {
  const auto status_with = [](const char* path, const char* devices) {
    const ScopedVariable loader("LD_LIBRARY_PATH", path);
    const ScopedVariable stand_in("STAND_IN_DEVICES", devices);
    return run({built("jitcast-gpu-tests"), "--gtest_filter=Launching.PtxIsCompiledByTheDriver"}).status;
  };
  const std::string folder = built("../stand-in");
  EXPECT_EQ(status_with(folder.c_str(), "90"), 0);
  EXPECT_EQ(status_with(nullptr, "90"), 1);
  EXPECT_EQ(status_with(folder.c_str(), nullptr), 1);
}

}  // namespace
}  // namespace jitcast::test
