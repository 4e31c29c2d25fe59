// Whole jobs, watched from outside.

#include <cstdlib>
#include <regex>
#include <set>

#include "support/command.hpp"
#include "support/kernels.hpp"
#include "support/paths.hpp"

namespace jitcast::test {
namespace {

const std::string Examples = in_source("apps/examples/kernels");
const Words FourNodes{"-H", "n1:8,n2:8,n3:8,n4:8", "-n", "32"};

class Job : public testing::Test {
 protected:
  std::vector<NvrtcRun> launch(const Words& placement, const std::string& reports) {
    fs::create_directory(dir / reports);
    const fs::path log = write(dir / "nvrtc.log", "");
    const ScopedVariable logging("JITCAST_TEST_NVRTC_LOG", log.c_str());
    const ScopedVariable toolkit("JITCAST_TOOLKIT", CountingToolkit);
    const ScopedVariable archive("JITCAST_ARCHIVE", (dir / "archive").c_str());
    const Ran ran = run(Words{Mpiexec} + placement +
                        Words{built("jitcast-test-job"), Examples + "/kernels.toml", dir / reports});
    EXPECT_EQ(ran.status, 0);
    // Open MPI prints this when the shell that it starts for a node is quicker than itself. It does no harm.
    const std::regex launcher_race(R"(.* plm:rsh: Warning: setpgid\(.* failed in parent .*\n)");
    EXPECT_EQ(std::regex_replace(ran.err, launcher_race, ""), "");
    return nvrtc_runs_in(log);
  }

  void expect_eight_compiles_then_none(const Words& placement) {
    const std::vector<NvrtcRun> cold = launch(placement, "cold");
    EXPECT_EQ(cold.size(), 8U);
    bool overlap = false;
    for (const NvrtcRun& a : cold) {
      for (const NvrtcRun& b : cold) overlap |= a.process != b.process && a.start < b.end && b.start < a.end;
    }
    EXPECT_TRUE(overlap);
    EXPECT_EQ(launch(placement, "warm").size(), 0U);

    const std::string digests = read(dir / "warm/0");
    EXPECT_EQ(count_of("\n", digests), 8U);
    for (int rank = 0; rank < 32; ++rank) {
      EXPECT_EQ(read(dir / "warm" / std::to_string(rank)), digests);
      EXPECT_EQ(read(dir / "cold" / std::to_string(rank)), digests) << "no rank maps NVRTC";
    }
  }

  /// The system calls of `warm` that concern `archive`, a source or a header.
  static int file_calls(const Words& placement, const fs::path& manifest, const fs::path& archive) {
    const Ran ran = run(Words{in_source("apps/bench/count-file-calls"), archive, Mpiexec} + placement +
                        Words{built("jitcast"), "warm", manifest, "--archive", archive});
    EXPECT_EQ(ran.status, 0) << ran.err;
    return std::atoi(ran.out.c_str());
  }

  static void expect_flat_file_calls(const Words& placement, const fs::path& folder) {
    std::string includes;
    for (int header = 0; header < 30; ++header) {
      includes += "#include <" +
                  write(folder / "include" / (std::to_string(header) + ".h"), "\n").filename().native() +
                  ">\n";
    }
    write(folder / "k.cu", includes + StoresValue);
    const fs::path manifest = write(folder / "k.toml",
                                    "[[kernel]]\nsource = 'k.cu'\narch = 'sm_90'\ninclude_dirs = "
                                    "'include'\nsweep = { VALUE = [1, 2, 3, 4] }");
    // Among the headers, so that its calls are counted too.
    const ScopedVariable config("JITCAST_CONFIG", write(folder / "include/c.toml", "ftz = true").c_str());
    for (const char* start : {"cold", "warm"}) {
      const int alone = file_calls({"-n", "1"}, manifest, folder / "archive-alone");
      EXPECT_GT(alone, 150) << start;
      EXPECT_LE(file_calls(placement, manifest, folder / "archive-together"), alone * 1.2) << start;
    }
  }

  static bool can_trace() { return run({"strace", "-o", "/dev/null", "true"}).status == 0; }

  Scratch dir;
};

using JobOnNodes = Job;
using JobOnSharedFilesystem = Job;

TEST_F(Job, ThirtyTwoRanksCompileEachKernelOnce) { expect_eight_compiles_then_none({"-n", "32"}); }

TEST_F(JobOnNodes, ThirtyTwoRanksCompileEachKernelOnce) { expect_eight_compiles_then_none(FourNodes); }

TEST_F(Job, FileCallsDoNotGrowWithTheRanks) {
  if (!can_trace()) GTEST_SKIP() << "strace is missing or may not trace";
  expect_flat_file_calls({"-n", "32"}, dir.path());
}

TEST_F(JobOnSharedFilesystem, FileCallsDoNotGrowWithTheNodes) {
  if (!can_trace()) GTEST_SKIP() << "strace is missing or may not trace";
  const char* cluster = std::getenv("CLUSTER");
  ASSERT_NE(cluster, nullptr);
  const Scratch shared(fs::path(cluster) / "shared");
  expect_flat_file_calls({"-H", "n1:2,n2:2,n3:2,n4:2"}, shared.path());
}

TEST_F(Job, WarmPreparesWhatTheExampleAsksFor) {
  const ScopedVariable archive("JITCAST_ARCHIVE", (dir / "archive").c_str());
  EXPECT_EQ(run({Mpiexec, "-n", "2", built("jitcast"), "warm", Examples + "/kernels.toml"}).status, 0);
  const Ran example = run({Mpiexec, "-n", "3", built("jitcast-startup"), Examples});
  EXPECT_EQ(count_of("from the archive", example.out), 8U) << example.out << example.err;
}

}  // namespace
}  // namespace jitcast::test
