// Stored lists of headers spare the preprocessor, and a wrong or missing one costs only time.

#include <fmt/format.h>

#include "support/program.hpp"

namespace jitcast::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

class HeaderLists : public WithArchive {
 protected:
  void SetUp() override {
    write(dir / "work/k.cu", "#include \"a.h\"\n#define VALUE (BASE + STEP)\n" + StoresValue);
    write(dir / "work/a.h", "#if MODE == 2\n#include <two.h>\n#else\n#define BASE 100\n#endif\n");
    write(dir / "work/inc/two.h", "#define BASE 200\n");
  }

  Request variant(int step, int mode = 1, const std::string& checkout = "work") {
    return from_file(dir / checkout / "k.cu")
        .include_dir(dir / checkout / "inc")
        .define("STEP", step)
        .define("MODE", mode)
        .output(Output::Ptx);
  }

  /// Since the last call.
  std::size_t listings() {
    const std::size_t count = nvrtc_runs_in(log).size();
    write(log, "");
    return count;
  }

  std::vector<fs::path> stored() { return files_in(dir / "archive/lists"); }

  void expect(Origin origin, int value, std::size_t listed, const Request& request) {
    const Result result = get_anew(request);
    EXPECT_EQ(stored_value(result), value);
    EXPECT_TRUE(result.ok() && result.origin() == origin) << value;
    EXPECT_EQ(listings(), listed) << value;
  }

  fs::path log = write(dir / "listings", "");
  ScopedVariable logged{"JITCAST_TEST_NVRTC_LISTINGS", log.c_str()};
  ScopedVariable toolkit{"JITCAST_TOOLKIT", CountingToolkit};
};

TEST_F(HeaderLists, SourceWithNoIncludeNeedsNone) {
  expect(Origin::Compiled, 1, 0, storing(1));
  EXPECT_THAT(stored(), IsEmpty());
}

TEST_F(HeaderLists, WarmStartRunsNoPreprocessorEvenAfterAMove) {
  expect(Origin::Compiled, 101, 1, variant(1));
  expect(Origin::Archive, 101, 0, variant(1));
  expect(Origin::Archive, 101, 0, variant(1).include_dir(dir / "unused"));
  fs::rename(dir / "work", dir / "moved");
  expect(Origin::Archive, 101, 0, variant(1, 1, "moved"));
}

TEST_F(HeaderLists, VariantsShareOneUnlessAConditionSeesTheirMacro) {
  const std::vector<Result> results =
      Cache(settings()).get_all(std::vector{variant(1), variant(2), variant(3), variant(4)});
  EXPECT_EQ(stored_value(results[3]), 104);
  EXPECT_EQ(listings(), 1U);
  expect(Origin::Compiled, 105, 0, variant(5));
  expect(Origin::Compiled, 201, 1, variant(1, 2));
  expect(Origin::Compiled, 202, 0, variant(2, 2));
  expect(Origin::Archive, 101, 0, variant(1));
  EXPECT_THAT(stored(), SizeIs(1));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(HeaderLists, MacroThatAConditionMaySeeIndirectlyIsNotShared) {
  for (const char* condition : {"#define ALIAS MODE\n#if ALIAS", "#define CAT(a, b) a##b\n#if CAT(MO, DE)",
                                "#if MO\\\nDE", "#if OTHER"}) {
    write(dir / "work/a.h",
          std::string(condition) + " == 2\n#include <two.h>\n#else\n#define BASE 100\n#endif\n");
    for (const int mode : {1, 2})
      expect(Origin::Compiled, mode * 100 + 1, 1, variant(1, mode).define("OTHER", "MODE"));
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(HeaderLists, GeneratedSourcesWithTheSameDirectivesShareOne) {
  for (const int value : {1, 2}) {
    const std::string text =
        fmt::format("#include <two.h>\nconstexpr int VALUE = BASE + {};\n{}", value, StoresValue);
    expect(Origin::Compiled, 200 + value, value == 1 ? 1 : 0,
           Request::from_source(fmt::format("k{}.cu", value), text)
               .arch("sm_90")
               .include_dir(dir / "work/inc")
               .output(Output::Ptx));
  }
}

TEST_F(HeaderLists, EditIsListedAgainAndUndoingItIsWarm) {
  expect(Origin::Compiled, 101, 1, variant(1));
  const std::string before = read(dir / "work/a.h");
  write(dir / "work/a.h", "#include <two.h>\n");
  expect(Origin::Compiled, 201, 1, variant(1));
  write(dir / "work/a.h", before);
  expect(Origin::Archive, 101, 0, variant(1));
  EXPECT_THAT(stored(), SizeIs(1));
}

TEST_F(HeaderLists, DamagedOrLostOneCostsOneRunAndNoCompile) {
  expect(Origin::Compiled, 101, 1, variant(1));
  const std::string whole = read(stored().at(0));
  for (const std::string& broken : {whole.substr(0, whole.size() / 2), std::string(), whole + "x"}) {
    write(stored().at(0), broken);
    expect(Origin::Archive, 101, 1, variant(1));
    expect(Origin::Archive, 101, 0, variant(1));
    EXPECT_THAT(stored(), SizeIs(1));
  }
  fs::remove_all(dir / "archive/lists");
  expect(Origin::Archive, 101, 1, variant(1));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(HeaderLists, ThoseOfRivalJobsAreMerged) {
  Cache rival(settings());
  // It reads the lists, and stores none.
  EXPECT_FALSE(rival.get_all({variant(1).define("STEP", "(")})[0].ok());
  get_anew(variant(1));
  rival.get(variant(1, 2));
  EXPECT_THAT(stored(), SizeIs(2));
  listings();
  expect(Origin::Archive, 101, 0, variant(1));
  EXPECT_THAT(stored(), SizeIs(1));
  expect(Origin::Archive, 201, 0, variant(1, 2));
}

TEST_F(HeaderLists, NodesAndSiteArchivesHaveThemToo) {
  expect(Origin::Compiled, 101, 1, variant(1));
  Cache({.archive = dir / "archive", .local_archive = dir / "node"}).get(variant(1));
  for (const Settings& other : {Settings{.archive = dir / "empty", .local_archive = dir / "node"},
                                Settings{.archive = dir / "empty", .site_archives = {dir / "archive"}}})
    EXPECT_EQ(Cache(other).get_all({variant(1)})[0].origin(), Origin::Archive);
  EXPECT_EQ(listings(), 0U);
}

TEST_F(HeaderLists, GcRemovesOneWithTheLastOfItsKernels) {
  expect(Origin::Compiled, 101, 1, variant(1));
  const Words gc{built("jitcast"), "gc", "--archive", dir / "archive"};
  EXPECT_EQ(run(gc).status, 0);
  expect(Origin::Archive, 101, 0, variant(1));
  EXPECT_EQ(run(gc + Words{"--max-size", "0"}).status, 0);
  EXPECT_THAT(stored(), IsEmpty());
}

TEST_F(HeaderLists, CompileGivesTheListWhereThePreprocessorCannotRunAlone) {
  {
    const ScopedVariable refusing("JITCAST_TEST_NVRTC_CANNOT_LIST", "1");
    expect(Origin::Compiled, 201, 0, variant(1, 2));
  }
  fs::remove_all(dir / "archive/lists");
  expect(Origin::Archive, 201, 1, variant(1, 2));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(HeaderLists, CompileThatAsksForMoreIsRightAndMendsTheList) {
  // The preprocessor alone skips the code, and nothing in the text shows this probe.
  write(dir / "work/a.h", "#define CAT(a, b) a##b\n#define BASE 100 * CAT(__has_, include)(<two.h>)\n");
  expect(Origin::Compiled, 101, 1, variant(1));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("is not archived: the compiler asked for the header two.h")));
  expect(Origin::Compiled, 101, 0, variant(1));
  expect(Origin::Archive, 101, 0, variant(1));
  fs::remove(dir / "work/inc/two.h");
  expect(Origin::Compiled, 1, 0, variant(1));
}

TEST_F(HeaderLists, CompilerTouchesNoHeaderOnDisk) {
  if (run({"strace", "-o", "/dev/null", "true"}).status != 0)
    GTEST_SKIP() << "strace is missing or may not trace";
  const ScopedVariable real("JITCAST_TOOLKIT", nullptr);
  const ScopedVariable leaks("ASAN_OPTIONS", "detect_leaks=0");  // That check cannot run under strace.
  write(dir / "work/a.h",
        fmt::format("#include <cuda_fp16.h>\n#include <{}>\n#if __has_include(\"no.h\")\n#endif\n",
                    (dir / "work/inc/two.h").native()));
  fs::create_directory(dir / "traces");
  const Ran ran =
      run({"strace", "-ff", "-e", "trace=%file", "-o", dir / "traces/of", built("jitcast"), "compile",
           dir / "work/k.cu", "--arch", "sm_90", "-DSTEP=1", "--archive", dir / "archive"});
  ASSERT_EQ(ran.status, 0) << ran.err;
  int compilers = 0;
  for (const fs::path& trace : files_in(dir / "traces")) {
    const std::string calls = read(trace);
    if (calls.find("/archive/") != std::string::npos) continue;
    compilers += calls.find("libnvrtc.so") != std::string::npos ? 1 : 0;
    for (const char* header : {"/a.h", "two.h", "no.h", "cuda_fp16", "/dev/null/"})
      EXPECT_THAT(calls, Not(HasSubstr(header)));
  }
  EXPECT_EQ(compilers, 2);
}

}  // namespace
}  // namespace jitcast::test
