#include <future>

#include "mpi/ranks.hpp"
#include "support/paths.hpp"

namespace jitcast::test {
namespace {

class Collective : public OnRanks {
 protected:
  /// Gets a kernel for each value and checks it. Returns how often the job compiled.
  static std::size_t get_values(mpi::Cache& cache, const std::vector<int>& values,
                                MPI_Comm comm = MPI_COMM_WORLD) {
    const std::size_t before = cache.counters().compiles;
    std::vector<Request> requests;
    requests.reserve(values.size());
    for (const int value : values) requests.push_back(storing(value));
    std::vector<int> stored;
    for (const Result& result : cache.get_all(requests)) stored.push_back(stored_value(result));
    EXPECT_EQ(stored, values);
    return sum(cache.counters().compiles - before, comm);
  }

  void expect_cold_then_warm(const std::vector<int>& values, int distinct) {
    mpi::Cache cold(MPI_COMM_WORLD, settings());
    EXPECT_EQ(get_values(cold, values), distinct);
    EXPECT_EQ(get_values(cold, values), 0);
    EXPECT_EQ(cold.counters().memory_hits, values.size());
    mpi::Cache warm(MPI_COMM_WORLD, settings());
    EXPECT_EQ(get_values(warm, values), 0);
    EXPECT_EQ(sum(warm.counters().archive_hits), distinct);
    EXPECT_EQ(sum(warnings.size()), 0);
  }

  [[nodiscard]] bool last() const { return rank == ranks - 1; }
};

TEST_F(Collective, EqualLists) { expect_cold_then_warm({1, 2, 3, 4, 5, 6, 7, 8, 1}, 8); }

TEST_F(Collective, OverlappingLists) { expect_cold_then_warm({rank + 2, rank + 1}, ranks + 1); }

TEST_F(Collective, DisjointLists) { expect_cold_then_warm({rank + 1}, ranks); }

TEST_F(Collective, OnlyTheLastRankAsks) {
  expect_cold_then_warm(last() ? std::vector{1, 2, 3} : std::vector<int>{}, 3);
}

TEST_F(Collective, NobodyAsks) { expect_cold_then_warm({}, 0); }

TEST_F(Collective, EveryRankGetsTheWholeArtifactForItsArchitecture) {
  const std::string arch = rank % 2 == 0 ? "sm_80" : "sm_90";
  const Request request =
      from_text("#warning mind\ntemplate <class T> __global__ void k(T* p) { *p = 1; }").name("k<int>");
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  const auto results = cache.get_all(std::vector{request, Request(request).output(Output::LtoIr),
                                                 Request(request).arch(arch).output(Output::Ptx)});
  for (const Result& result : results) {
    EXPECT_EQ(result.origin(), Origin::Compiled);
    EXPECT_EQ(result.artifact().lowered_name("k<int>"), "_Z1kIiEvPT_");
    EXPECT_THAT(result.artifact().log(), HasSubstr("mind"));
  }
  expect_same_on_all(bytes_of(results[0].artifact()));
  expect_same_on_all(bytes_of(results[1].artifact()));
  EXPECT_THAT(bytes_of(results[2].artifact()), HasSubstr(".target " + arch));
  EXPECT_EQ(sum(cache.counters().compiles), 2 + std::min(ranks, 2));
}

TEST_F(Collective, DifferentRequestsWithOneFingerprintCompileOnce) {
  const fs::path own = write(dir / std::to_string(rank) / "k.cu", StoresValue);
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  EXPECT_EQ(
      stored_value(cache.get_all(std::vector{from_file(own).define("VALUE", 5).output(Output::Ptx)})[0]), 5);
  EXPECT_EQ(sum(cache.counters().compiles), 1);
}

TEST_F(Collective, SubCommunicatorsWorkApart) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
  mpi::Cache cache(half, settings());
  EXPECT_EQ(get_values(cache, {10 + rank % 2, 20 + rank % 2}, half), 2);
  if (rank % 2 == 0) {
    EXPECT_EQ(get_values(cache, {30}, half), 1);
  }
  MPI_Comm_free(&half);
  EXPECT_THROW(mpi::Cache{MPI_COMM_NULL}, Error);
}

TEST_F(Collective, IntercommunicatorMeansBothGroups) {
  if (ranks == 1) GTEST_SKIP() << "needs two ranks";
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm both = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &both);
  mpi::Cache cache(both, settings());
  EXPECT_EQ(get_values(cache, {1, 2}), 2);
  MPI_Comm_free(&both);
  MPI_Comm_free(&half);
}

TEST_F(Collective, CompileErrorReachesThoseWhoAskedAndTheFixCompiles) {
  write_once(dir / "v.h", "\n\noops;\n");
  const Request broken =
      from_file(write_once(dir / "k.cu", "#include \"v.h\"\n" + StoresValue)).output(Output::Ptx);
  const bool asks = rank % 2 == 1 || last();
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  const auto results = cache.get_all(asks ? std::vector{storing(1), broken} : std::vector{storing(1)});
  EXPECT_EQ(stored_value(results[0]), 1);
  if (asks) {
    EXPECT_THAT(error_of(results[1]), testing::AllOf(HasSubstr(dir / "k.cu"), HasSubstr("v.h(3): error")));
  }
  EXPECT_EQ(sum(cache.counters().compiles), 2);
  EXPECT_EQ(files_in(dir / "archive").size(), 1U);

  write_once(dir / "v.h", "#define VALUE 2\n");
  EXPECT_EQ(stored_value(cache.get_all({broken})[0]), 2);
}

TEST_F(Collective, OneRunOfThePreprocessorServesEveryRanksVariantAndTheNextJob) {
  const ScopedVariable log("JITCAST_TEST_NVRTC_LISTINGS", write_once(dir / "listings", "").c_str());
  Settings counting = settings();
  counting.toolkit = CountingToolkit;
  write_once(dir / "v.h", "#define VALUE (100 + OWN)\n");
  const Request request = from_file(write_once(dir / "k.cu", "#include \"v.h\"\n" + StoresValue))
                              .output(Output::Ptx)
                              .define("OWN", rank % 4);
  for (const Origin origin : {Origin::Compiled, Origin::Archive}) {
    const Result result = mpi::Cache(MPI_COMM_WORLD, counting).get_all({request})[0];
    EXPECT_EQ(stored_value(result), 100 + rank % 4);
    EXPECT_TRUE(result.ok() && result.origin() == origin);
    barrier();
    EXPECT_EQ(nvrtc_runs_in(dir / "listings").size(), 1U);
  }
  EXPECT_EQ(files_in(dir / "archive/lists").size(), 1U);
}

TEST_F(Collective, FailureLeavesOtherFilesAsFirstRead) {
  const Request request =
      from_file(write_once(dir / "k.cu", "#define VALUE 1\n" + StoresValue)).output(Output::Ptx);
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  EXPECT_EQ(stored_value(cache.get_all({request})[0]), 1);
  write_once(dir / "k.cu", "#define VALUE 2\n" + StoresValue);
  EXPECT_FALSE(cache.get_all({from_text("oops")})[0].ok());
  EXPECT_EQ(stored_value(cache.get_all({Request(request).define("OTHER")})[0]), 1);
}

TEST_F(Collective, FailureOnEitherPathMakesBothReadAgain) {
  const Request request = from_file(write_once(dir / "k.cu", StoresValue)).output(Output::Ptx);
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  EXPECT_EQ(stored_value(cache.get_all({Request(request).define("VALUE", 1)})[0]), 1);
  if (last()) {
    EXPECT_THROW(cache.get(request), Error);
  }
  write_once(dir / "k.cu", "#define VALUE LATER\n" + StoresValue);
  EXPECT_EQ(stored_value(cache.get_all({Request(request).define("LATER", 2)})[0]), 2);

  EXPECT_EQ(stored_value(cache.get(Request(request).define("LATER", 3))), 3);
  EXPECT_FALSE(cache.get_all({request})[0].ok());
  write_once(dir / "k.cu", "#define VALUE 4\n" + StoresValue);
  EXPECT_EQ(stored_value(cache.get(request)), 4);
}

TEST_F(Collective, OneRanksWrongRequestIsItsOwn) {
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  const auto results = cache.get_all(std::vector{storing(1).arch(last() ? "volta" : "sm_90"), storing(2)});
  EXPECT_THAT(error_of(results[0]), HasSubstr(last() ? "unknown architecture" : "succeeded"));
  EXPECT_EQ(stored_value(results[1]), 2);
}

TEST_F(Collective, EachRankGetsItsOwnToolkit) {
  Settings chosen = settings();
  if (rank % 3 == 1) chosen.toolkit = CountingToolkit;
  if (rank % 3 == 2) chosen.toolkit = dir / "no toolkit";
  const Result result = mpi::Cache(MPI_COMM_WORLD, chosen).get_all(std::vector{storing(1)})[0];
  if (rank % 3 == 2) {
    EXPECT_THAT(error_of(result), HasSubstr("no CUDA toolkit"));
  } else {
    EXPECT_EQ(result.artifact().fingerprint(), Cache(chosen).get(storing(1)).fingerprint());
  }
  EXPECT_EQ(files_in(dir / "archive/loose").size(), std::min(ranks, 2));
}

TEST_F(Collective, EqualRequestsResolveUnderEachRanksDefaultsAndScopes) {
  Settings chosen = settings();
  chosen.defaults.define("FIRST", rank % 2 + 1);
  mpi::Cache cache(MPI_COMM_WORLD, chosen);
  const Scope scope(Options().define("SECOND", rank % 3));
  const Request request = from_text(StoresValue).define("VALUE", "FIRST * 10 + SECOND").output(Output::Ptx);
  EXPECT_EQ(stored_value(cache.get_all({request})[0]), (rank % 2 + 1) * 10 + rank % 3);
}

TEST_F(Collective, RanksInDifferentWorkingDirectoriesGetTheirOwnCode) {
  const fs::path own = dir / std::to_string(rank % 3);
  if (rank < 3) write(own / "inc/v.h", "#define VALUE " + std::to_string(rank + 1));
  const fs::path source = write_once(dir / "k.cu", "#include <v.h>\n" + StoresValue);
  const ScopedFolder inside(own);
  const Request request = from_file(source).option("-Iinc").output(Output::Ptx);
  EXPECT_EQ(stored_value(mpi::Cache(MPI_COMM_WORLD, settings()).get_all({request})[0]), rank % 3 + 1);
}

TEST_F(Collective, RanksMayDisagreeOnWhatTheArchiveHolds) {
  Settings chosen = settings();
  chosen.archive = dir / std::to_string(rank);
  Cache(chosen).get(storing(1 + rank % 2));
  mpi::Cache cache(MPI_COMM_WORLD, chosen);
  EXPECT_EQ(get_values(cache, {1, 2, 3}), 2);
  mpi::Cache again(MPI_COMM_WORLD, chosen);
  EXPECT_EQ(get_values(again, {1, 2, 3}), 0);
}

TEST_F(Collective, DamageCostsTheJobOneWarning) {
  mpi::Cache cold(MPI_COMM_WORLD, settings());
  const std::vector values{1, 2 + rank * 3 / ranks};
  const std::size_t distinct = get_values(cold, values);
  if (rank == 0) {
    for (const fs::path& file : files_in(dir / "archive")) fs::resize_file(file, 600);
  }
  barrier();
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  EXPECT_EQ(get_values(cache, values), distinct);
  EXPECT_EQ(sum(warnings.size()), 1);
}

TEST_F(Collective, UnusableArchiveCostsTheJobOneWarning) {
  write_once(dir / "archive", "a file");
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  get_values(cache, {1, 2 + rank * 3 / ranks});
  get_values(cache, last() ? std::vector{9} : std::vector<int>{});
  EXPECT_EQ(sum(warnings.size()), 1);
}

TEST_F(Collective, RefreshShowsEditsToAll) {
  const Request request =
      from_file(write_once(dir / "k.cu", "#define VALUE 1\n" + StoresValue)).output(Output::Ptx);
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  EXPECT_EQ(stored_value(cache.get_all({request})[0]), 1);
  write_once(dir / "k.cu", "#define VALUE 2\n" + StoresValue);
  EXPECT_EQ(stored_value(cache.get_all({request})[0]), 1);
  EXPECT_EQ(stored_value(cache.get(request)), 1);
  cache.refresh();
  EXPECT_EQ(stored_value(cache.get_all({request})[0]), 2);
}

TEST_F(Collective, LoneGetNeedsNoOtherRank) {
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  if (last()) {
    EXPECT_EQ(stored_value(cache.get(storing(1))), 1);
  }
  barrier();
  auto beside =
      std::async(std::launch::async, [&] { return last() ? stored_value(cache.get(storing(3))) : 3; });
  get_values(cache, {1, 2});
  EXPECT_EQ(beside.get(), 3);
  EXPECT_EQ(sum(cache.counters().compiles), 3);
}

}  // namespace
}  // namespace jitcast::test
