#include "mpi/ranks.hpp"

#include "support/verdict.hpp"

namespace jitcast::test {
namespace {

std::string from_first(std::string bytes, MPI_Comm comm) {
  int size = static_cast<int>(bytes.size());
  MPI_Bcast(&size, 1, MPI_INT, 0, comm);
  bytes.resize(static_cast<std::size_t>(size));
  MPI_Bcast(bytes.data(), size, MPI_BYTE, 0, comm);
  return bytes;
}

class FailuresOnly : public testing::EmptyTestEventListener {
 public:
  explicit FailuresOnly(int rank) : rank_(rank) {}

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cout << "rank " << rank_ << ": " << result << '\n' << std::flush;
  }

 private:
  int rank_;
};

}  // namespace

OnRanks::OnRanks(const fs::path& parent) {
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  dir = from_first(rank == 0 ? scratch_.emplace(parent).path() : "", MPI_COMM_WORLD);
}

Settings OnRanks::settings() {
  return {.archive = dir / "archive", .max_compiles = 2, .on_warning = [this](std::string_view message) {
            warnings.emplace_back(message);
          }};
}

std::size_t OnRanks::sum(std::size_t value, MPI_Comm comm) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, MPI_SUM, comm);
  return value;
}

void OnRanks::expect_same_on_all(const std::string& bytes, MPI_Comm comm) {
  EXPECT_TRUE(bytes == from_first(bytes, comm));
}

fs::path OnRanks::write_once(const fs::path& path, const std::string& text) const {
  barrier();
  if (rank == 0) write(path, text);
  barrier();
  return path;
}

}  // namespace jitcast::test

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  testing::InitGoogleTest(&argc, argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new jitcast::test::FailuresOnly(rank));
  }
  const int status = jitcast::test::run_tests(rank == 0);
  MPI_Finalize();
  return status;
}
