// The collective on an archive that others use too, or that fails.

#include <cstdlib>
#include <cstring>

#include "archive/claims.hpp"
#include "mpi/ranks.hpp"
#include "support/faults.hpp"
#include "support/paths.hpp"
#include "support/sweep.hpp"

namespace jitcast::test {
namespace {

using namespace std::chrono_literals;

fs::path cluster_folder(const char* name) {
  const char* cluster = std::getenv("CLUSTER");
  return cluster != nullptr ? fs::path(cluster) / name : fs::temp_directory_path();
}

/// On GlusterFS, if the cluster has that.
class JobsOnOneArchive : public OnRanks {
 protected:
  JobsOnOneArchive() : OnRanks(on_gluster() ? cluster_folder("shared") : fs::temp_directory_path()) {}

  static bool on_gluster() { return fs::exists(cluster_folder("brick")); }

  static Counters get_values(const Settings& settings, const std::vector<int>& values,
                             MPI_Comm comm = MPI_COMM_WORLD) {
    return expect_values(mpi::Cache(comm, settings), values);
  }
};

TEST_F(JobsOnOneArchive, CompileEachKernelOnceBetweenThem) {
  const ScopedVariable slow("JITCAST_TEST_NVRTC_DELAY", "200");
  for (const int jobs : {2, 8}) {
    MPI_Comm job = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % jobs, rank, &job);
    Settings chosen = settings();
    chosen.archive = dir / std::to_string(jobs);
    chosen.toolkit = CountingToolkit;
    const Counters counters = get_values(chosen, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, job);
    EXPECT_EQ(sum(counters.compiles), 12);
    EXPECT_GT(sum(counters.waits), 0);
    MPI_Comm_free(&job);
  }
  EXPECT_EQ(sum(warnings.size()), 0);
}

TEST_F(JobsOnOneArchive, WaitHoldsNoSlotOnAnyNode) {
  // All kernels but one are claimed, and stay so until that one is done.
  const Folder folder(dir / "archive");
  Claims claims(folder, 1h, 1h);
  std::vector<Bid> held;
  for (int value = 1; rank == 0 && value <= 8; ++value) {
    const std::string fingerprint = Cache({.archive = dir / "other"}).get(storing(value)).fingerprint();
    claims.attempt(held.emplace_back(Bid{Digest::from_hex(fingerprint).value()}));
  }
  Settings chosen = settings();
  chosen.max_compiles = 1;
  chosen.lease = 1h;
  chosen.on_progress = [&](std::size_t done, std::size_t) {
    if (done == 1) held.clear();
  };
  // The shortest text is tried last.
  std::vector requests{from_text("__global__ void k() {}")};
  for (int value = 1; value <= 8; ++value) requests.push_back(storing(value));
  mpi::Cache cache(MPI_COMM_WORLD, chosen);
  for (const Result& result : cache.get_all(requests)) EXPECT_TRUE(result.ok());
  EXPECT_EQ(sum(cache.counters().compiles), 9);
  EXPECT_GT(sum(cache.counters().waits), 0);
}

TEST_F(JobsOnOneArchive, ErrorFromAnyCallOnCostsTheJobOneWarningAtMost) {
  const Sample sample(7);
  bool struck = true;
  for (std::size_t trial = 0; struck; ++trial) {
    // Each error from the first call on; then one from each later call.
    const auto at =
        static_cast<long>(trial < FilesystemErrors.size() ? 0 : trial - FilesystemErrors.size() + 1);
    if (at > 0 && !sample.has(at)) continue;
    const int error = FilesystemErrors.at(trial % FilesystemErrors.size());
    Settings chosen = settings();
    chosen.archive = dir / ("archive " + std::to_string(trial));
    warnings.clear();
    const ScopedFault fault({chosen.archive, at, Fault::Kind::Fail, error, true});
    get_values(chosen, {100, 1 + rank % 3}, MPI_COMM_WORLD);
    EXPECT_THAT(sum(warnings.size()), testing::AnyOf(1, at == 0 ? 1 : 0)) << at;
    EXPECT_THAT(warnings, testing::Each(HasSubstr(std::strerror(error))));
    struck = sum(ScopedFault::struck() ? 1 : 0) > 0;
  }
}

TEST_F(JobsOnOneArchive, EachNodeKeepsItsOwnCopyAndOneRankRecordsUse) {
  Settings chosen = settings();
  chosen.local_archive = cluster_folder("local") / (dir.filename().native() + " local");
  EXPECT_EQ(sum(get_values(chosen, {1, 2, 3}).compiles), 3);
  EXPECT_EQ(files_in(chosen.local_archive).size(), 3U);
  barrier();
  get_values(chosen, {1, 2, 3});
  {
    const ScopedFault counting({.path = chosen.archive, .at = -1});
    EXPECT_EQ(sum(get_values(chosen, {1, 2, 3}).compiles), 0);
    EXPECT_EQ(sum(static_cast<std::size_t>(ScopedFault::calls())), 1);
  }
  EXPECT_EQ(sum(warnings.size()), 0);
  std::error_code ignored;
  fs::remove_all(chosen.local_archive, ignored);
}

}  // namespace
}  // namespace jitcast::test
