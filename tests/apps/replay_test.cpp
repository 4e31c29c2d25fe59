// `warm` with recordings, pins, deadlines and staging.

#include <fmt/format.h>
#include <sys/stat.h>

#include <csignal>
#include <set>

#include "base/cpus.hpp"
#include "support/child.hpp"
#include "support/paths.hpp"
#include "support/program.hpp"
#include "support/workers.hpp"

namespace jitcast::test {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

class Replay : public WithProgram {
 protected:
  Replay() {
    write("k.cu", StoresValue);
    write("k.toml", Sweep);
  }

  static Words on_ranks(int ranks) { return {Mpiexec, "-n", std::to_string(ranks)}; }

  static std::multiset<std::string> fingerprints_of(const Json& report) {
    std::multiset<std::string> all;
    for (const Json& kernel : report["kernels"]) all.insert(kernel["fingerprint"].dump());
    return all;
  }

  std::vector<pid_t> workers() { return workers_in(dir.path()); }

  static inline const std::string Sweep =
      "[[kernel]]\nsource = 'k.cu'\narch = 'sm_90'\nsweep = { VALUE = [1, 2, 3, 4] }\n";
};

TEST_F(Replay, RecordingOfEightRanksWarmsAnEmptyArchive) {
  const Words job = on_ranks(8) + Words{built("jitcast-generated")};
  {
    const ScopedVariable record("JITCAST_RECORD", "recording");
    const Ran first = run(job);
    EXPECT_EQ(first.out + first.err, "The job compiled 10 and linked 8.\n");
  }
  EXPECT_EQ(count_of("[[kernel]]", read("recording/manifest.toml")), 9U);
  EXPECT_THAT(files_in("recording"), SizeIs(12)) << "the manifest, and each distinct text";
  fs::rename("recording", "moved");

  const ScopedVariable empty("JITCAST_ARCHIVE", "empty");
  const Json report = Json::parse(run(on_ranks(3) + Words{built("jitcast"), "warm", "moved", "--json"}).out);
  EXPECT_EQ(report["compiled"], 10);
  EXPECT_EQ(run(job).out, "The job compiled 0 and linked 0.\n");
  EXPECT_EQ(json_of({"warm", "moved/manifest.toml", "--arch", "sm_80"})["linked"], 8);
}

TEST_F(Replay, PinsWinOverModulesAndYieldToFlags) {
  Json recorded;
  {
    const ScopedVariable record("JITCAST_RECORD", "recording");
    const ScopedVariable flags("NVRTC_APPEND_FLAGS", "-w");
    const ScopedVariable ftz("JITCAST_FTZ", "true");
    recorded = json_of({"warm", "k.toml", "--toolkit", CountingToolkit});
  }
  fs::remove_all("the archive");
  const ScopedVariable record("JITCAST_RECORD", "recording/");
  const ScopedVariable toolkit("JITCAST_TOOLKIT", "/another/module");
  const ScopedVariable other("EDG_BASE", "x");
  {
    const ScopedVariable none("JITCAST_ARCHIVE", nullptr);
    EXPECT_EQ(fingerprints_of(json_of({"warm", "recording"})), fingerprints_of(recorded));
    EXPECT_THAT(json_of({"ls", "--archive", "the archive"}), SizeIs(4));
    EXPECT_EQ(jitcast({"warm", "recording", "--archive", "flag", "--arch", "sm_80"}).err, "");
    EXPECT_THAT(files_in("flag/loose"), SizeIs(4));
    EXPECT_THAT(files_in("recording"), SizeIs(1));
  }
  const ScopedVariable named("JITCAST_ARCHIVE", "variable");
  EXPECT_THAT(jitcast({"warm", "recording", "--dry-run"}).err, HasSubstr("$JITCAST_ARCHIVE overrules"));
  EXPECT_THAT(jitcast({"warm", "recording", "--toolkit", "/flag"}).err, HasSubstr("lib/ of /flag"));
  write("k.toml", "toolkit = 'gone'\n" + Sweep);
  EXPECT_THAT(jitcast({"warm", "k.toml"}).err, HasSubstr("/gone (chosen by k.toml)"));
}

TEST_F(Replay, DryRunTellsWhatIsMissingAndWritesNothing) {
  json_of({"compile", "k.cu", "--arch", "sm_90", "-DVALUE=2"});
  const std::vector<fs::path> before = files_in(dir.path());
  const ScopedVariable record("JITCAST_RECORD", "recording");
  const ScopedVariable local("JITCAST_LOCAL_ARCHIVE", "local");
  const Json report = json_of({"warm", "k.toml", "--dry-run"});
  EXPECT_EQ(report["missing"], 3);
  EXPECT_EQ(report["compiled"], 0);
  EXPECT_EQ(report["kernels"][1]["origin"], "archive");
  EXPECT_THAT(run(on_ranks(2) + Words{built("jitcast"), "warm", "k.toml", "--dry-run", "-q"}).out,
              "4 kernels on 2 ranks: 3 to compile, 1 from the archive, 0 failed\n");
  EXPECT_EQ(files_in(dir.path()), before);
  EXPECT_EQ(fingerprints_of(json_of({"warm", "k.toml"})), fingerprints_of(report));
}

TEST_F(Replay, CompilesInAsManyProcessesAsItHasCores) {
  const cpu_set_t allowed = allowed_cpus();
  if (CPU_COUNT(&allowed) < 2) GTEST_SKIP() << "there is one CPU";
  const ScopedVariable log("JITCAST_TEST_NVRTC_LOG", "nvrtc.log");
  const ScopedVariable delay("JITCAST_TEST_NVRTC_DELAY", "300");
  const auto processes_on = [&](int cores) {
    fs::remove_all("the archive");
    write("nvrtc.log", "");
    Child([&] {
      cpu_set_t some = allowed;
      for (std::size_t cpu = 0; CPU_COUNT(&some) > cores; ++cpu) CPU_CLR(cpu, &some);
      ::sched_setaffinity(0, sizeof some, &some);
      EXPECT_EQ(jitcast({"warm", "k.toml", "--toolkit", CountingToolkit}).status, 0);
    }).wait();
    std::set<long> processes;
    for (const NvrtcRun& it : nvrtc_runs_in("nvrtc.log")) processes.insert(it.process);
    return processes.size();
  };
  EXPECT_EQ(processes_on(1), 1U);
  EXPECT_EQ(processes_on(2), 2U);
}

TEST_F(Replay, DeadlineEndsCompilesAndKeepsWhatIsReady) {
  const ScopedVariable toolkit("JITCAST_TOOLKIT", CountingToolkit);
  json_of({"compile", "k.cu", "--arch", "sm_90", "-DVALUE=2"});
  const ScopedVariable delay("JITCAST_TEST_NVRTC_DELAY", "600000");
  for (const Words& launcher : {Words{}, on_ranks(2)}) {
    fs::remove_all("stage");
    const Ran ran = run(launcher + Words{built("jitcast"), "warm", "k.toml", "--deadline", "3", "--stage",
                                         "stage", "--json"});
    EXPECT_EQ(ran.status, 1);
    EXPECT_THAT(ran.err, HasSubstr("the deadline passed with 3 kernels not ready"));
    const Json report = Json::parse(ran.out);
    EXPECT_EQ(report["late"], 3);
    EXPECT_EQ(report["staged"], 1);
    EXPECT_THAT(files_in("the archive/claims"), IsEmpty());
    EXPECT_THAT(workers(), IsEmpty());
  }
}

TEST_F(Replay, EndlessCompileCostsNoOtherKernelItsLink) {
  std::string endless = "#define A0\n";
  for (int level = 1; level <= 60; ++level)
    endless += fmt::format("#define A{0} A{1} A{1}\n", level, level - 1);
  write("endless.cu", endless + "A60");
  write("f.cu", "");
  write("k.toml",
        "[defaults]\narch = 'sm_90'\n[[kernel]]\nsource = 'endless.cu'\n"
        "[[kernel]]\nsource = 'k.cu'\ndefines = { VALUE = 1 }\nlink = 'f.cu'");
  const Json report = json_of({"warm", "k.toml", "--deadline", "5", "-j2"});
  EXPECT_EQ(report["kernels"][0]["origin"], "late");
  EXPECT_EQ(report["kernels"][1]["origin"], "compiled");
}

TEST_F(Replay, DeadlineEndsAWaitForAnotherJobAndForAFile) {
  const ScopedVariable lease("JITCAST_LEASE", "1h");
  const std::string fingerprint = json_of({"warm", "k.toml", "--dry-run"})["kernels"][0]["fingerprint"];
  write("the archive/claims/" + fingerprint + ".0.claim", "");
  EXPECT_EQ(json_of({"warm", "k.toml", "--deadline", "1s"})["kernels"][0]["origin"], "late");

  ASSERT_EQ(::mkfifo("pipe.toml", 0600), 0);
  const Ran stuck = jitcast({"warm", "pipe.toml", "--deadline", "0.1s"});
  EXPECT_EQ(stuck.status, 1);
  EXPECT_THAT(stuck.err, HasSubstr("still reading or writing a file"));
  EXPECT_THAT(jitcast({"warm", "k.toml", "--deadline", "soon"}).err,
              HasSubstr("--deadline: \"soon\" is not a time"));
}

TEST_F(Replay, WorkerAndProgramEachNoticeTheOthersDeath) {
  const ScopedVariable toolkit("JITCAST_TOOLKIT", CountingToolkit);
  const ScopedVariable delay("JITCAST_TEST_NVRTC_DELAY", "600000");
  write("k.toml", "[[kernel]]\nsource = 'k.cu'\narch = 'sm_90'");
  Child reporting([] {
    EXPECT_THAT(jitcast({"warm", "k.toml", "-j2"}).err,
                HasSubstr("k.cu: the process that built it died: Killed"));
  });
  wait_until([&] { return !workers().empty(); });
  ::kill(workers().front(), SIGKILL);
  EXPECT_EQ(reporting.wait(), 0);

  Child program([] { ::execl(built("jitcast").c_str(), "jitcast", "warm", "k.toml", "-j2", nullptr); });
  wait_until([&] { return !workers().empty(); });
  program.signal(SIGKILL);
  wait_until([&] { return workers().empty(); });
}

TEST_F(Replay, StagingMakesOnePackThatServesTheJobAlone) {
  json_of({"compile", "k.cu", "--arch", "sm_90", "-DVALUE=2"});
  for (const char* arch : {"sm_90", "sm_80", "sm_90"}) {
    EXPECT_EQ(json_of({"warm", "k.toml", "--arch", arch, "--stage", "my stage"})["staged"], 4);
    EXPECT_THAT(files_in("my stage/packs"), SizeIs(1));
    EXPECT_THAT(files_in("my stage/loose"), IsEmpty());
  }
  fs::remove_all("the archive");
  EXPECT_EQ(json_of({"warm", "k.toml", "--local-archive", "my stage"})["compiled"], 0);

  const Ran barred = jitcast({"warm", "k.toml", "--stage", "k.cu/stage"});
  EXPECT_EQ(barred.status, 1);
  EXPECT_THAT(barred.err, HasSubstr("0 of 4 kernels could be staged in k.cu/stage"));
}

TEST_F(Replay, FilesAsPeopleSaveThemGiveTheSameFingerprints) {
  const ScopedVariable record("JITCAST_RECORD", "recording");
  const ScopedVariable config("JITCAST_CONFIG", "my config.toml");
  const std::string settings = "ftz = true\n[defines]\nREAL = \"double\"\n";
  write("my config.toml", settings);
  const auto expected = fingerprints_of(json_of({"warm", "k.toml"}));
  const std::string recorded = read("recording/manifest.toml");
  const std::vector<std::array<std::string, 3>> ways{{"", "\r\n", ""},
                                                     {"\xEF\xBB\xBF", "\r\n", ""},
                                                     {"", "\r", ""},
                                                     {"\n# caf\xC3\xA9\n", " \t\n\n\t", ""},
                                                     {"", "\n", "# no last line end"}};
  for (const auto& way : ways) {
    const auto saved = [&](const std::string& text) {
      std::string bytes = way[0];
      for (const char c : text) bytes += c == '\n' ? way[1] : std::string(1, c);
      return bytes + way[2];
    };
    write("my config.toml", saved(settings));
    write("k.toml", saved(Sweep));
    write("recording/manifest.toml", saved(recorded));
    for (const char* manifest : {"k.toml", "recording"})
      EXPECT_EQ(fingerprints_of(json_of({"warm", manifest, "--dry-run"})), expected) << manifest;
  }
}

TEST_F(Replay, ProgramWithoutMpiWarmsAloneAndInspectsWithNoToolkit) {
  EXPECT_EQ(run({built("jitcast-without-mpi"), "warm", "k.toml", "--mpi"}).status, 2);
  const Ran ran = run(on_ranks(2) + Words{built("jitcast-without-mpi"), "warm", "k.toml"});
  EXPECT_THAT(ran.err, HasSubstr("each rank works alone"));
  EXPECT_THAT(files_in("the archive/loose"), SizeIs(4));

  const Json all = json_of({"ls"});
  const Words bare{"env",       "-i",         "JITCAST_TOOLKIT=/none", built("jitcast-without-mpi"),
                   "--archive", "the archive"};
  for (const Words& command : {Words{"ls"},
                               {"stats"},
                               {"show", all[0]["fingerprint"]},
                               {"diff", all[0]["fingerprint"], all[1]["fingerprint"]}}) {
    const Ran looked = run(bare + command);
    EXPECT_EQ(looked.status, 0) << looked.err;
    EXPECT_NE(looked.out, "");
  }
}

}  // namespace
}  // namespace jitcast::test
