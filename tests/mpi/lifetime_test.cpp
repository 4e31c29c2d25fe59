// One test, because a process starts and ends MPI once. It runs on two ranks.

#include <malloc.h>

#include <optional>

#include "jitcast/jitcast_mpi.h"
#include "jitcast/mpi.hpp"
#include "support/kernels.hpp"

namespace jitcast::test {
namespace {

using Lifetime = WithArchive;

auto is_refused(const std::string& when) {
  return testing::ThrowsMessage<Error>(HasSubstr("this is " + when));
}

void expect_no_mpi_cache(const std::string& when) {
  EXPECT_THAT([] { mpi::Cache cache(MPI_COMM_WORLD); }, is_refused(when));
  jitcast_cache* cache = nullptr;
  EXPECT_EQ(jitcast_mpi_cache_create(MPI_COMM_WORLD, nullptr, &cache), JITCAST_ERROR_INPUT);
  EXPECT_EQ(jitcast_mpi_cache_create_f(0, nullptr, &cache), JITCAST_ERROR_INPUT);
  EXPECT_THAT(jitcast_last_error(), HasSubstr(when));
}

/// Open files, threads, and the handle that MPI gives to the next communicator.
std::array<std::ptrdiff_t, 3> resources() {
  MPI_Comm next = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &next);
  const MPI_Fint handle = MPI_Comm_c2f(next);
  MPI_Comm_free(&next);
  const auto count = [](const char* folder) { return std::distance(fs::directory_iterator(folder), {}); };
  return {count("/proc/self/fd"), count("/proc/self/task"), handle};
}

void make_and_destroy(int count, const Settings& settings) {
  for (int made = 0; made < count; ++made) {
    if (made % 100 == 0) {
      EXPECT_EQ(stored_value(mpi::Cache(MPI_COMM_WORLD, settings).begin_all({storing(1)}).wait()[0]), 1);
      continue;
    }
    jitcast_cache* cache = nullptr;
    EXPECT_EQ(jitcast_mpi_cache_create(MPI_COMM_WORLD, nullptr, &cache), JITCAST_OK);
    EXPECT_EQ(jitcast_cache_destroy(cache), JITCAST_OK);
  }
}

void expect_wrong_arguments_to_keep_no_rank_waiting(int rank) {
  jitcast_cache* cache = nullptr;
  jitcast_batch* batch = nullptr;
  EXPECT_EQ(jitcast_mpi_cache_create(MPI_COMM_NULL, nullptr, &cache), JITCAST_ERROR_INPUT);
  EXPECT_EQ(jitcast_mpi_cache_create(MPI_Comm{}, nullptr, &cache), JITCAST_ERROR_INPUT);
  EXPECT_EQ(jitcast_mpi_cache_create_f(MPI_Comm_c2f(MPI_COMM_WORLD), nullptr, &cache), JITCAST_OK);
  const jitcast_status expected = rank == 1 ? JITCAST_ERROR_INPUT : JITCAST_OK;
  EXPECT_EQ(jitcast_get_all(cache, 0, nullptr, rank == 1 ? nullptr : &batch), expected);
  jitcast_batch_destroy(batch);
  EXPECT_EQ(jitcast_begin_all(cache, rank == 1 ? 1 : 0, nullptr, &batch), expected);
  EXPECT_EQ(jitcast_batch_wait(batch), JITCAST_OK);
  jitcast_batch_destroy(batch);
  jitcast_cache_destroy(cache);
}

TEST_F(Lifetime, CachesComeAndGoAroundMpi) {
  Cache early(settings());
  EXPECT_EQ(stored_value(early.get(storing(1))), 1);
  expect_no_mpi_cache("before");

  int provided = 0;
  int rank = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  expect_wrong_arguments_to_keep_no_rank_waiting(rank);
  make_and_destroy(200, settings());
  const auto before = resources();
  const std::size_t bytes = mallinfo2().uordblks;
  make_and_destroy(3'000, settings());
  EXPECT_EQ(resources(), before);
  EXPECT_LT(mallinfo2().uordblks, bytes + 100'000);  // Under AddressSanitizer, its own check counts instead.

  std::optional<mpi::Cache> late(std::in_place, MPI_COMM_WORLD, settings());
  Pending pending = late->begin_all({storing(2)});
  jitcast_cache* of_c = nullptr;
  EXPECT_EQ(jitcast_mpi_cache_create(MPI_COMM_WORLD, nullptr, &of_c), JITCAST_OK);
  MPI_Finalize();

  EXPECT_THAT([&] { return pending.wait(); }, is_refused("after"));
  EXPECT_THAT([&] { return late->get_all({storing(1)}); }, is_refused("after"));
  EXPECT_THAT([&] { late->refresh(); }, is_refused("after"));
  EXPECT_EQ(stored_value(late->get(storing(3))), 3);
  EXPECT_EQ(stored_value(early.get(storing(4))), 4);
  late.reset();
  EXPECT_EQ(jitcast_cache_destroy(of_c), JITCAST_OK);
  expect_no_mpi_cache("after");
}

}  // namespace
}  // namespace jitcast::test
