// A sealed compile must give the machine code that NVRTC gives when it reads the disk itself.

#include <fmt/format.h>

#include "direct.hpp"
#include "manifest/manifest.hpp"
#include "support/kernels.hpp"
#include "support/paths.hpp"

namespace jitcast::test {
namespace {

class SameCode : public WithArchive {
 protected:
  void expect_same(const Request& request) {
    const Result sealed = get_anew(request);
    ASSERT_TRUE(sealed.ok()) << error_of(sealed);
    const auto code = machine_code(bytes_of(sealed.artifact()));
    EXPECT_FALSE(code.empty());
    EXPECT_TRUE(code == machine_code(compile_directly(request)));
  }

  /// For a kernel that stores VALUE: also checks that it is the value meant.
  void expect_value(int value, Request request) {
    expect_same(request);
    EXPECT_EQ(stored_value(get_anew(request.output(Output::Ptx))), value);
  }

  Request source(const std::string& head) {
    return from_file(write(dir / "src/k.cu", head + "\n" + StoresValue));
  }
  void value_in(const std::string& name, int value) {
    write(dir / name, fmt::format("#define VALUE {}\n", value));
  }
};

TEST_F(SameCode, ToolkitLibraries) {
  const fs::path manifest = in_source("apps/examples/kernels/kernels.toml");
  const auto kernels = parse_manifest(read_manifest(manifest), manifest);
  EXPECT_EQ(kernels.size(),
            8U);  // CUB twice, libcu++, cooperative groups, cuda_fp16, cuRAND and two plain ones.
  for (const ManifestKernel& kernel : kernels) expect_same(kernel.request);
}

TEST_F(SameCode, SymlinkedHeaderIncludesTheSiblingOfItsLink) {
  write(dir / "real/h.h", "#include \"sibling.h\"\n");
  value_in("real/sibling.h", 1);
  value_in("src/sibling.h", 2);
  fs::create_symlink("../real/h.h", dir / "src/h.h");
  expect_value(2, source("#include \"h.h\""));
}

TEST_F(SameCode, DotDotLeavesTheTargetOfASymlinkedFolder) {
  write(dir / "real/deep/h.h", "#include \"../v.h\"\n");
  value_in("real/v.h", 1);
  value_in("src/v.h", 2);
  fs::create_symlink(dir / "real/deep", dir / "src/link");
  expect_value(1, source("#include \"link/h.h\""));
}

TEST_F(SameCode, FolderThatLinksToItself) {
  write(dir / "inc/a.h", "#pragma once\n#include \"lib/b.h\"\n");
  write(dir / "inc/b.h", "#pragma once\n#include \"lib/a.h\"\nconstexpr int VALUE = 3;\n");
  fs::create_symlink(".", dir / "inc/lib");
  expect_value(3, source("#include <lib/a.h>").include_dir(dir / "inc"));
}

TEST_F(SameCode, OneNameInTwoFolders) {
  for (const std::string name : {"a", "b"}) {
    write(dir / "src" / name / "top.h", "#include \"config.h\"\n");
    write(dir / "src" / name / "config.h",
          fmt::format("constexpr int {} = {};\n", name, name == "a" ? 10 : 2));
  }
  expect_value(12, source("#include \"a/top.h\"\n#include \"b/top.h\"\n#define VALUE a + b"));
}

TEST_F(SameCode, MacroNamedHeaderBesideItsIncluderAndOnThePath) {
  value_in("src/v.h", 1);
  value_in("inc/v.h", 2);
  expect_value(1, source("#define NAME \"v.h\"\n#include NAME").include_dir(dir / "inc"));
  expect_value(2, source("#define NAME <v.h>\n#include NAME").include_dir(dir / "inc"));
}

TEST_F(SameCode, OneMacroMadeNameMeansEachIncludersOwnFile) {
  for (const std::string name : {"a", "b"}) {
    write(dir / "src" / name / "top.h", "#include IMPL\n");
    write(dir / "src" / name / "impl.h", fmt::format("constexpr int {} = {};\n", name, name == "a" ? 10 : 2));
  }
  expect_value(
      12,
      source("#include \"a/top.h\"\n#include \"b/top.h\"\n#define VALUE a + b").define("IMPL", "\"impl.h\""));
}

TEST_F(SameCode, NameBuiltByPastingFromTheArchitecture) {
  value_in("src/tune_900.h", 90);
  value_in("src/tune_800.h", 80);
  Request request = source(
      "#define STR(x) #x\n#define XSTR(x) STR(x)\n#define CAT(a, b) a##b\n#define XCAT(a, b) CAT(a, b)\n"
      "#include XSTR(XCAT(tune_, __CUDA_ARCH__).h)");
  expect_value(90, request);
  expect_value(80, request.arch("sm_80"));
}

TEST_F(SameCode, MacroNamedHeaderDefinesTheNextName) {
  write(dir / "src/first.h", "#define SECOND \"second.h\"\n");
  value_in("src/second.h", 4);
  expect_value(4, source("#include FIRST\n#include SECOND").define("FIRST", "\"first.h\""));
}

TEST_F(SameCode, AbsolutePath) {
  value_in("far/v.h", 5);
  const std::string quoted = '"' + (dir / "far/v.h").native() + '"';
  expect_value(5, source("#include CONFIG").define("CONFIG", quoted));
  expect_value(5, source("#include " + quoted));
}

TEST_F(SameCode, IncludeInsideARawStringIsLeftAlone) {
  value_in("src/v.h", 1);
  expect_value(17,
               source("#define VALUE sizeof(text)\nconstexpr char text[] = R\"(\n#include \"v.h\"\n)\";"));
}

TEST_F(SameCode, PragmaOnceHoldsUnderEveryNameOfAFile) {
  for (const char* once : {"#pragma once", "_Pragma( \"once\" ) // c"}) {
    fs::remove_all(dir / "src");
    write(dir / "src/a/h.h", std::string(once) + "\nconstexpr int VALUE = __LINE__;");
    fs::create_symlink("a/h.h", dir / "src/soft.h");
    fs::create_hard_link(dir / "src/a/h.h", dir / "src/hard.h");
    expect_value(
        2, source("#include \"a/h.h\"\n#include \"soft.h\"\n#include \"hard.h\"\n#include \"a/../a/h.h\""));
  }
}

TEST_F(SameCode, PragmaOnceThatIsNotReachedDoesNothing) {
  write(dir / "src/a.h", "// _Pragma(\"once\")\n#if 0\n#pragma once\n_Pragma(\"once\")\n#endif\n+ 1\n");
  fs::create_symlink("a.h", dir / "src/b.h");
  expect_value(2, source("constexpr int VALUE = 0\n#include \"a.h\"\n#include \"b.h\"\n;"));
}

TEST_F(SameCode, PragmaOnceDoesNotJoinCopies) {
  for (const char* name : {"src/a.h", "src/b.h"}) write(dir / name, "#pragma once\n+ 1\n");
  expect_value(2, source("constexpr int VALUE = 0\n#include \"a.h\"\n#include \"b.h\"\n;"));
}

TEST_F(SameCode, IncludeNext) {
  write(dir / "one/v.h", "#if __has_include_next(<v.h>)\n#include_next <v.h>\n#endif\n");
  write(dir / "two/v.h", "#if !__has_include_next(<v.h>)\n#define VALUE 6\n#endif\n");
  expect_value(6, source("#include <v.h>").include_dir(dir / "one").include_dir(dir / "two"));
}

TEST_F(SameCode, PreInclude) {
  write(dir / "inc/first.h", "#include \"v.h\"\n");
  value_in("inc/v.h", 7);
  expect_value(7, source("").include_dir(dir / "inc").option("--pre-include=first.h"));
}

TEST_F(SameCode, NoSourceIncludeSkipsSiblings) {
  value_in("src/v.h", 1);
  value_in("inc/v.h", 2);
  expect_value(2, source("#include \"v.h\"").include_dir(dir / "inc").option("--no-source-include"));
}

TEST_F(SameCode, HeaderInMemoryComesBeforeFiles) {
  value_in("src/v.h", 1);
  write(dir / "src/h.h", "#include \"v.h\"\n");
  expect_value(8, source("#include \"h.h\"").header("v.h", "#define VALUE 8"));
}

TEST_F(SameCode, FileThatIncludesItself) {
  const auto twice = [](const char* operand, const char* second_time) {
    return fmt::format(
        "#ifndef AGAIN\n#define AGAIN\n#define SELF {}\n#include SELF\n{}\n#else\n#define VALUE 9\n#endif",
        operand, second_time);
  };
  for (const char* operand : {"__FILE__", "\"k.cu\""})
    expect_value(9, source(twice(operand, "#define k k2")));
  write(dir / "src/h.h", twice("__FILE__", ""));
  expect_value(9, source("#include \"h.h\""));
}

TEST_F(SameCode, IncludeLevelAndBaseFile) {
  write(dir / "src/first.h", "constexpr int first = __INCLUDE_LEVEL__;\n");
  write(dir / "src/a.h", "constexpr int a = HERE;\n#include \"b.h\"\n");
  write(dir / "src/b.h",
        "#ifdef __INCLUDE_LEVEL__\n#if defined(__BASE_FILE__) && __INCLUDE_LEVEL__ == 2\n"
        "constexpr int b = LEVEL, text = sizeof(\"__BASE_FILE__\");\n#endif\n#endif\n");
  expect_value(111'214, source("#define HERE __INCLUDE_LEVEL__\n#include \"a.h\"\n"
                               "#define VALUE 100000 + first * 10000 + a * 1000 + b * 100 + text + HERE")
                            .define("LEVEL", "__INCLUDE_LEVEL__")
                            .include_dir(dir / "src")
                            .option("--pre-include=first.h"));
  write(dir / "src/base.h", "#define VALUE sizeof(__BASE_FILE__)\n");
  EXPECT_EQ(stored_value(get_anew(source("#include \"base.h\"").output(Output::Ptx))), sizeof("k.cu"));
}

TEST_F(SameCode, PreIncludeIsFoundInTheWorkingDirectory) {
  value_in("v.h", 3);
  const ScopedFolder inside(dir.path());
  expect_value(3, source("").option("--no-source-include").option("--pre-include=v.h"));
}

TEST_F(SameCode, FallbackDefinitionOfHasIncludeIsNotBelieved) {
  write(dir / "src/yes.h", "");
  expect_value(2, source(R"(
#ifndef __has_include
#define __has_include(x) 0
#endif
#ifndef __has_include_next
#define __has_include_next(x) 0
#endif
#define HAS(x) __has_include(x)
#if __has_include("yes.h") && HAS(<cuda_fp16.h>)
#define VALUE 2
#else
#define VALUE 1
#endif)"));
}

TEST_F(SameCode, LinesKeepTheirNumbers) {
  write(dir / "src/empty.h", "");
  write(dir / "src/h.h",
        "/* two\nlines */\n#ifndef G\n#define G\n#include \\\n \"empty.h\"\n#if 0\n#include /*\n*/ "
        "<absent>\n#endif\n"
        "#include E /*\n*/\n#if __has_include( \\\nE)\nconstexpr int VALUE = __LINE__;\n#endif\n#endif\n");
  expect_value(15, source("#include \"h.h\"").define("E", "\"empty.h\""));
}

TEST_F(SameCode, HasIncludeInEveryForm) {
  write(dir / "src/yes.h", "");
  write(dir / "inc/sub/far.h", "");
  write(dir / "src/other/asks.h",
        "#if HAS(\"yes.h\") || __has_include(NAME)\n#error not from here\n#endif\n");
  expect_value(1, source(R"(
#define HAS(x) __has_include(x)
#define ALIAS __has_include
#define NAME "yes.h"
#define HAVE(feature) HAVE_##feature
#define HAVE_FAR __has_include(<sub/far.h>)
#include "other/asks.h"
#if defined(__has_include) && __has_include("yes.h") && !__has_include(<yes.h>) && HAS("yes.h") && HAS(<sub/far.h>)
#if ALIAS("yes.h") && __has_include(NAME) && !HAS(<no.h>) && !__has_include(ABSOLUTE)
#define VALUE __has_include("yes.h")
#endif
#endif
#if !HAVE(FAR)
#error pasted
#endif
#undef VALUE
constexpr int VALUE = __has_include("yes.h");
)")
                      .include_dir(dir / "inc")
                      .define("ABSOLUTE", "\"/no/such.h\""));
}

TEST_F(SameCode, HeaderThatIteratesOverItselfByArithmeticInMacros) {
  // As Boost's file iteration does. Following every branch of it would never end.
  std::string steps;
  for (int step = 1; step <= 40; ++step)
    steps += fmt::format("#if LAST >= {0}\n#undef STEP\n#define STEP {0}\n#include BODY\n#endif\n", step);
  write(dir / "src/steps.h", steps);
  write(dir / "src/lib/sum.h",
        "#ifndef STEP\n#define BODY \"lib/sum.h\"\nconstexpr int VALUE = 0\n#include "
        "\"../steps.h\"\n;\n#else\n+ STEP\n#endif\n");
  expect_value(55, source("#include \"lib/sum.h\"").define("LAST", 10));
}

TEST_F(SameCode, HeaderInAFolderIncludesItselfByItsName) {
  write(dir / "src/sub/h.h",
        "#ifndef AGAIN\n#define AGAIN\n#include __FILE__\n#else\n#define VALUE 9\n#endif\n");
  expect_value(9, source("#include \"sub/h.h\""));
}

}  // namespace
}  // namespace jitcast::test
