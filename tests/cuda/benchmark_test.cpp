#include "cuda/gpu.hpp"
#include "support/command.hpp"
#include "support/paths.hpp"

namespace jitcast::test {
namespace {

TEST(AtomicsBench, TimesEachCase) {
  const Ran ran = run(Words{built("jitcast-atomics-bench"), "1", "--atomics", "300"} +
                      (on_stand_in() ? Words{"--ptx"} : Words{}));
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_THAT(ran.out, testing::ContainsRegex("\ncounter +[0-9]"));
}

}  // namespace
}  // namespace jitcast::test
