// Targets and fragments from the command line, a manifest and the example.

#include "support/paths.hpp"
#include "support/program.hpp"

namespace jitcast::test {
namespace {

using testing::AllOf;

class ProgramLinks : public WithProgram {
 protected:
  ProgramLinks() {
    write("foo.cu", "__device__ int flexible(); __global__ void k(int* p) { *p = flexible(); }");
    write("flexible.cu", "__device__ int fixed(); __device__ int flexible() { return fixed() + BASE; }");
    write("fixed.cu", "__device__ int fixed() { return 1; }");
    write("k.toml", R"([defaults]
arch = ["sm_86", "sm_90"]
defines = { BASE = 100 }
[targets.custom]
arch = "sm_80"
defines = { BASE = 200 }
[fragments]
fixed = { source = "fixed.cu", target = "default" }
flexible = { source = "flexible.cu", link = ["fixed"] }
[modules.solver]
source = "foo.cu"
ftz = false
[[kernel]]
module = "solver"
link = ["flexible"]
[[kernel]]
module = "solver"
target = "custom"
ftz = true
link = ["flexible.cu", "fixed.cu"]
[[kernel]]
module = "solver"
target = "custom"
link = ["flexible"]
)");
  }

  static inline const std::string Mismatch = "foo [custom] -> flexible -> fixed [pinned to default]";
};

TEST_F(ProgramLinks, ManifestLinksUnderEachTargetAndRefusesAMismatch) {
  const Ran ran = run({Mpiexec, "-n", "3", built("jitcast"), "warm", "k.toml", "--json"});
  EXPECT_EQ(ran.status, 2);
  EXPECT_EQ(count_of("k.toml:21: a fragment is pinned to another target: " + Mismatch, ran.err), 1U)
      << ran.err;
  const Json report = Json::parse(ran.out);
  EXPECT_EQ(report["compiled"], 9);
  EXPECT_EQ(report["linked"], 3);
  std::string kernels;
  for (const Json& it : report["kernels"])
    kernels.append(it["arch"]).append(" ").append(it["origin"]).append(", ");
  EXPECT_EQ(kernels, "sm_86 compiled, sm_90 compiled, sm_80 compiled, sm_80 failed, ");

  const Json same = json_of({"compile", "foo.cu", "--manifest", "k.toml", "--target", "custom", "--set",
                             "ftz=true", "--link", "flexible.cu", "--link", "fixed.cu"});
  EXPECT_EQ(same["kernels"][0]["fingerprint"], report["kernels"][2]["fingerprint"]);
  EXPECT_EQ(same["linked"], 0);
}

TEST_F(ProgramLinks, ArchReplacesThatOfTargetsAndPins) {
  write("k.toml",
        "[targets.t]\narch = 'sm_80'\n[fragments.f]\nsource = 'fixed.cu'\ntarget = 't'\n"
        "[[kernel]]\nsource = 'flexible.cu'\ntarget = 't'\ndefines = { BASE = 1 }\nlink = 'f'");
  const Json report = json_of({"warm", "k.toml", "--arch", "sm_90"});
  EXPECT_EQ(report["failed"], 0);
  EXPECT_EQ(report["kernels"][0]["arch"], "sm_90");
}

TEST_F(ProgramLinks, CompileLinksFilesInEitherModeAndShowListsThem) {
  EXPECT_EQ(
      jitcast({"compile", "fixed.cu", "--arch", "sm_80", "--emit", "ltoir", "-o", "fixed.ltoir"}).status, 0);
  const Words compile{"compile", "foo.cu", "--arch",      "sm_90", "-DBASE=40", "--emit",
                      "ptx",     "--link", "flexible.cu", "-o",    "out"};
  const Json linked = json_of(compile + Words{"--link", "fixed.ltoir"});
  EXPECT_EQ(linked["compiled"], 2);
  EXPECT_EQ(linked["linked"], 1);
  EXPECT_THAT(read("out"), HasSubstr(", 41;"));
  const std::string fingerprint = linked["kernels"][0]["fingerprint"];
  EXPECT_THAT(jitcast({"show", fingerprint}).out,
              AllOf(HasSubstr("libnvJitLink"), HasSubstr(" flexible\n"), HasSubstr(" flexible.cu\n"),
                    HasSubstr("fixed.ltoir")));
  EXPECT_EQ(json_of({"show", json_of({"show", fingerprint})["linked"][1]["fingerprint"]})["output"], "ltoir");
  EXPECT_EQ(jitcast({"verify"}).status, 0);

  fs::remove("out");
  EXPECT_EQ(json_of(compile + Words{"--link", "fixed.cu", "--link-mode", "source"})["linked"], 0);
  EXPECT_THAT(read("out"), HasSubstr(", 41;"));
}

TEST_F(ProgramLinks, EmbeddedFragmentIsPinnedToTheTargetThatItWasBuiltFor) {
  EXPECT_EQ(jitcast({"compile", "fixed.cu", "--manifest", "k.toml", "--target", "custom", "--embed", "f",
                     "-o", "f.cpp"})
                .status,
            0);
  EXPECT_THAT(read("f.cpp"), HasSubstr(".target(\"custom\")"));
}

TEST_F(ProgramLinks, OverruledOptionDoesNotKeepLtoOff) {
  const ScopedVariable options("JITCAST_OPTIONS", "-rdc=false");
  EXPECT_EQ(json_of({"compile", "flexible.cu", "--arch", "sm_90", "-DBASE=1", "--link", "fixed.cu",
                     "--option=-rdc=true"})["linked"],
            1);
}

TEST_F(ProgramLinks, UnknownTargetListsThoseOfTheManifest) {
  write("k.toml", "[targets.exact]\narch = 'sm_80'\n[[kernel]]\nsource = 'foo.cu'\ntarget = 'EXACT'");
  EXPECT_THAT(jitcast({"warm", "k.toml"}).err, HasSubstr("k.toml:5, where there is exact"));
}

TEST_F(ProgramLinks, MistakesAreNamed) {
  const std::vector<std::tuple<Words, int, std::string>> mistakes{
      {{"--manifest", "k.toml", "--target", "custom", "--link", "flexible"}, 2, Mismatch},
      {{"--link", "fixed.cu"}, 1, "unresolved symbol flexible()"},
      {{"--link", "absent.cu"}, 2, "absent.cu: no such file"},
      {{"--link", "fixed.cu", "-o", "fixed.cu"}, 2, "would overwrite"},
      {{"--target", "custom"}, 2, "unknown target \"custom\""},
      {{"--manifest", "k.toml", "--target", "costum"}, 2, "unknown target \"costum\"; k.toml has custom"},
      {{"--manifest", "k.toml", "--link", "fxed"}, 2, "k.toml has fixed, flexible"},
      {{"--set", "fzt=1"}, 2, "the keys are arch, standard"},
      {{"--embed", "a;b", "-o", "out"}, 2, "the name of a C++ function"}};
  for (const auto& [arguments, status, why] : mistakes) {
    const Ran ran = jitcast(Words{"compile", "foo.cu", "--arch", "sm_90"} + arguments);
    EXPECT_EQ(ran.status, status) << why;
    EXPECT_THAT(ran.err, HasSubstr(why));
  }
}

TEST_F(ProgramLinks, SolverExampleCompilesItsOwnCodeOnce) {
  const std::string folder = in_source("apps/examples/solver");
  const Ran ran =
      run({Mpiexec, "-n", "3", built("jitcast-solver"), folder, "water", "air", "density * energy"});
  EXPECT_THAT(ran.out, AllOf(HasSubstr("compiled 2, linked 1: water"), HasSubstr("compiled 0, linked 1: air"),
                             HasSubstr("compiled 1, linked 1: density * energy")))
      << ran.err;
  const Json report = json_of({"warm", folder + "/solver.toml"});
  EXPECT_EQ(report["failed"], 0);
  EXPECT_EQ(report["kernels"][0]["origin"], "archive");
}

}  // namespace
}  // namespace jitcast::test
