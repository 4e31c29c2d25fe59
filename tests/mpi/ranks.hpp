#pragma once

// Tests that every rank of a job runs. They use EXPECT, never ASSERT: no rank may skip a collective.

#include <mpi.h>

#include <optional>

#include "jitcast/mpi.hpp"
#include "support/kernels.hpp"

namespace jitcast::test {

class OnRanks : public testing::Test {
 protected:
  /// Makes `dir` below `parent`, or in the temporary folder.
  explicit OnRanks(const fs::path& parent = fs::temp_directory_path());
  ~OnRanks() override { barrier(); }

  Settings settings();
  static void barrier() { MPI_Barrier(MPI_COMM_WORLD); }
  static std::size_t sum(std::size_t value, MPI_Comm comm = MPI_COMM_WORLD);
  static void expect_same_on_all(const std::string& bytes, MPI_Comm comm = MPI_COMM_WORLD);
  /// Rank 0 writes while the others wait.
  fs::path write_once(const fs::path& path, const std::string& text) const;

  int rank = 0;
  int ranks = 0;
  fs::path dir;
  std::vector<std::string> warnings;

 private:
  std::optional<Scratch> scratch_;
};

}  // namespace jitcast::test
