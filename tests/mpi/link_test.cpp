#include "mpi/ranks.hpp"
#include "support/fragments.hpp"

namespace jitcast::test {
namespace {

class LinkedTogether : public OnRanks, protected CallGraph {
 protected:
  mpi::Cache new_cache() {
    Settings given = settings();
    given.defaults = on_default;
    return mpi::Cache(MPI_COMM_WORLD, given);
  }

  [[nodiscard]] bool last() const { return rank == ranks - 1; }
};

TEST_F(LinkedTogether, EachFragmentAndEachLinkIsMadeOnceInTheJob) {
  const int own = rank % 5;
  const std::size_t distinct = std::min(static_cast<std::size_t>(ranks), std::size_t{5});
  const std::vector requests{
      foo, calling("flexible", "bar").link(flexible), storing(7),
      calling("flexible")
          .link(returning("flexible", "fixed() + " + std::to_string(own + 20), "__device__ int fixed();")
                    .link(fixed))};
  for (const bool cold : {true, false}) {
    mpi::Cache cache = new_cache();
    std::vector<int> stored;
    for (const Result& result : cache.get_all(requests)) stored.push_back(stored_value(result));
    EXPECT_THAT(stored, testing::ElementsAre(111, 111, 7, 121 + own));
    EXPECT_EQ(sum(cache.counters().compiles), cold ? 5 + distinct : 0);
    EXPECT_EQ(sum(cache.counters().links), cold ? 2 + distinct : 0);
    EXPECT_EQ(sum(cache.counters().archive_hits), cold ? 0 : 3 + distinct);
  }
  EXPECT_EQ(sum(warnings.size()), 0);
}

TEST_F(LinkedTogether, OnlyTheLastRankLinks) {
  const auto results = new_cache().get_all({last() ? foo : storing(111)});
  EXPECT_EQ(stored_value(results[0]), 111);
}

TEST_F(LinkedTogether, EachRanksScopeTravelsWithItsRequests) {
  const Scope scope(Options().define("BASE", 1 + rank % 3));
  EXPECT_EQ(stored_value(new_cache().get_all({calling("f").link(returning("f", "BASE"))})[0]), 1 + rank % 3);
}

TEST_F(LinkedTogether, MismatchFailsThoughAnotherRankBuiltTheFlexibleFragment) {
  mpi::Cache cache = new_cache();
  // First in the same batch as the other ranks' build, and then after it.
  for (int round = 0; round < 2; ++round) {
    const Scope scope(last() ? Options().target(Target("custom", "sm_90")) : Options());
    const Result result = cache.get_all({foo}).front();
    EXPECT_THAT(error_of(result), HasSubstr(last() ? mismatch : "succeeded"));
  }
  EXPECT_EQ(stored_value(cache.get_all({foo})[0]), 111);
}

TEST_F(LinkedTogether, FailedFragmentOrLinkReachesOnlyThoseWhoAsked) {
  const Request broken =
      calling("f").link(returning(rank % 2 == 0 ? "f" : "g", rank % 2 == 0 ? "oops" : "1"));
  const auto results = new_cache().get_all({broken, foo});
  EXPECT_THAT(error_of(results[0]),
              HasSubstr(rank % 2 == 0 ? "its fragment f.cu: does not compile" : "unresolved symbol f()"));
  EXPECT_EQ(stored_value(results[1]), 111);
}

TEST_F(LinkedTogether, FallbackIsOneWarningForTheJob) {
  EXPECT_EQ(stored_value(new_cache().get_all({calling("f").link(returning("f", "3")).option("-ewp")})[0]), 3);
  EXPECT_EQ(sum(warnings.size()), 1);
}

TEST_F(LinkedTogether, EachRankHasTheConfigurationThatItNames) {
  const std::string usual = write_once(dir / "usual.toml", "defines = { VALUE = 4 }");
  const std::string wrong = write_once(dir / "wrong.toml", "fzt = true");
  const ScopedVariable file("JITCAST_CONFIG", (last() ? wrong : usual).c_str());
  const Result result = new_cache().get_all({from_text(StoresValue).output(Output::Ptx)}).front();
  if (last()) {
    EXPECT_THAT(error_of(result), HasSubstr("wrong.toml:1: unknown key"));
  } else {
    EXPECT_EQ(stored_value(result), 4);
  }
}

}  // namespace
}  // namespace jitcast::test
