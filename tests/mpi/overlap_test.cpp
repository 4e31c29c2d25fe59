#include <chrono>
#include <thread>

#include "mpi/ranks.hpp"
#include "support/fragments.hpp"

namespace jitcast::test {
namespace {

class Overlap : public OnRanks {
 protected:
  static std::vector<int> values_of(Pending& pending) {
    std::vector<int> stored;
    for (const Result& result : pending.wait()) stored.push_back(stored_value(result));
    return stored;
  }

  /// Calls neither MPI nor jitcast.
  [[nodiscard]] bool archive_fills_to(std::size_t count) const {
    for (int polls = 0; polls < 1200; ++polls) {
      std::vector<fs::path> files = files_in(dir / "archive/loose");
      std::erase_if(files, [](const fs::path& it) { return it.extension() != ".h5"; });
      if (files.size() == count) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    return false;
  }

  mpi::Cache cache{MPI_COMM_WORLD, settings()};
};

TEST_F(Overlap, EveryCompileEndsWithNoCallOfMpi) {
  const auto distinct = static_cast<std::size_t>(5 + std::min(ranks, 3));
  const std::vector requests{storing(1), storing(2), storing(3),
                             storing(4), storing(5), storing(10 + rank % 3)};
  Pending pending = cache.begin_all(requests);
  if (rank == ranks - 1) {
    EXPECT_TRUE(archive_fills_to(distinct));
  }
  barrier();
  const std::vector<Result> results = pending.wait();
  EXPECT_EQ(stored_value(results[5]), 10 + rank % 3);
  EXPECT_EQ(results[0].origin(), Origin::Compiled);
  EXPECT_GE(results[0].artifact().provenance().rank, 0);
  EXPECT_EQ(sum(cache.counters().compiles), distinct);
  EXPECT_EQ(cache.get_all(requests)[5].origin(), Origin::Memory);
  EXPECT_TRUE(archive_fills_to(distinct));
  EXPECT_EQ(mpi::Cache(MPI_COMM_WORLD, settings()).begin_all(requests).wait()[0].origin(), Origin::Archive);
  EXPECT_EQ(sum(warnings.size()), 0);
}

TEST_F(Overlap, LoneGetInBetweenNeitherHangsNorCompilesAgain) {
  const Request linked = calling("f").arch("sm_90").link(returning("f", "9"));
  Pending pending = cache.begin_all({storing(1), storing(2), storing(3), linked});
  // The other ranks stay in MPI meanwhile, and give jitcast no turn.
  if (rank == 0 || rank == ranks - 1) {
    for (const int value : {3, 2, 1}) EXPECT_EQ(stored_value(cache.get(storing(value))), value);
    EXPECT_EQ(stored_value(cache.get(linked)), 9);
  }
  barrier();
  EXPECT_THAT(values_of(pending), testing::ElementsAre(1, 2, 3, 9));
  EXPECT_EQ(sum(cache.counters().compiles), 5);
  EXPECT_EQ(sum(cache.counters().links), 1);
}

TEST_F(Overlap, OtherBatchesMayComeInBetween) {
  const Request linked = calling("f").arch("sm_90").link(returning("f", "9"));
  Pending first = cache.begin_all({storing(1), linked});
  Pending second =
      cache.begin_all(rank == ranks - 1 ? std::vector{storing(1), storing(2)} : std::vector<Request>{});
  EXPECT_EQ(stored_value(cache.get_all({storing(2), storing(3)})[0]), 2);
  cache.refresh();
  EXPECT_EQ(values_of(second), (rank == ranks - 1 ? std::vector{1, 2} : std::vector<int>{}));
  EXPECT_THAT(values_of(first), testing::ElementsAre(1, 9));
  EXPECT_EQ(sum(cache.counters().compiles), 5);
}

TEST_F(Overlap, ScopesAndFilesCountAsAtTheBeginning) {
  const fs::path source = write_once(dir / "k.cu", StoresValue);
  std::optional<Pending> pending;
  {
    const Scope scope(Options().define("VALUE", 4));
    pending = cache.begin_all({from_file(source).output(Output::Ptx)});
  }
  write_once(source, "no");
  cache.refresh();
  EXPECT_THAT(values_of(*pending), testing::ElementsAre(4));
  const Scope scope(Options().define("VALUE", 4));
  EXPECT_FALSE(cache.get_all({from_file(source).output(Output::Ptx)})[0].ok());
}

TEST_F(Overlap, FailureReachesThoseWhoAskedAndIsCompiledOnce) {
  const bool asks = rank % 2 == 0;
  const auto results =
      cache.begin_all({asks ? from_text("no") : storing(1), storing(1), storing(1).arch("")}).wait();
  EXPECT_THAT(error_of(results[0]), HasSubstr(asks ? "k.cu: does not compile" : "succeeded"));
  EXPECT_EQ(stored_value(results[1]), 1);
  EXPECT_THAT(error_of(results[2]), HasSubstr("unknown architecture"));
  EXPECT_EQ(sum(cache.counters().compiles), 2);
}

TEST_F(Overlap, UnwritableArchiveCostsOneWarningAndNoSecondCompile) {
  Settings given = settings();
  given.archive = write_once(dir / "a file", "") / "archive";
  cache = mpi::Cache(MPI_COMM_WORLD, given);
  Pending pending = cache.begin_all({storing(1), storing(2), storing(3)});
  EXPECT_THAT(values_of(pending), testing::ElementsAre(1, 2, 3));
  EXPECT_EQ(sum(cache.counters().compiles), 3);
  EXPECT_EQ(sum(warnings.size()), 1);
}

TEST_F(Overlap, NextJobFindsWhatOwnersWithOtherArchivesMade) {
  Settings given = settings();
  given.archive = dir / std::to_string(rank);
  const std::vector requests{storing(1), storing(2), storing(3), storing(4)};
  EXPECT_EQ(mpi::Cache(MPI_COMM_WORLD, given).begin_all(requests).wait().size(), 4U);
  EXPECT_EQ(sum(expect_values(mpi::Cache(MPI_COMM_WORLD, given), {1, 2, 3, 4}).compiles), 0);
}

TEST_F(Overlap, BatchMayOutliveItsCacheOrBeDropped) {
  Pending pending = mpi::Cache(MPI_COMM_WORLD, settings()).begin_all({storing(1)});
  EXPECT_THAT(values_of(pending), testing::ElementsAre(1));
  EXPECT_THAT([&] { return pending.wait(); }, testing::ThrowsMessage<Error>(HasSubstr("waited for already")));
  static_cast<void>(cache.begin_all({storing(2), storing(3)}));
  EXPECT_EQ(stored_value(cache.get_all({storing(3)})[0]), 3);
  EXPECT_EQ(sum(cache.counters().compiles), 2);
}

}  // namespace
}  // namespace jitcast::test
