// The compiler must see nothing but the unit, and the unit must hold all that it asks for.

#include <fmt/format.h>
#include <sys/fsuid.h>

#include "cache/engine.hpp"
#include "support/kernels.hpp"

namespace jitcast::test {
namespace {

class Seal : public WithArchive {
 protected:
  /// Compiles `request` as it was sealed before `change` ran.
  template <class Change>
  Result compile_after(Request request, Change change) {
    Engine engine(Config::load(settings()));
    const Sealed sealed = engine.resolve_and_seal(RequestData::of(request.output(Output::Ptx)));
    change();
    return (sealed.unit ? engine.builder.build(*sealed.unit, -1) : sealed.failure).result();
  }

  int value_of(Request request) { return stored_value(get_anew(request.output(Output::Ptx))); }

  const std::string absolute = '"' + (dir / "v.h").native() + '"';
  const std::string by_version =
      "#define STR(x) #x\n#define XSTR(x) STR(x)\n#define NAME XSTR(v-__cplusplus-h)\n";
};

TEST_F(Seal, EditDuringTheCompileChangesNothing) {
  for (const std::string& include : {std::string("\"v.h\""), absolute, std::string("NAME")}) {
    write(dir / "v.h", "#define VALUE 1\n");
    const Request request =
        from_file(write(dir / "k.cu", fmt::format("#include {}\n{}", include, StoresValue)))
            .define("NAME", absolute);
    EXPECT_EQ(stored_value(compile_after(request, [&] { write(dir / "v.h", "#define VALUE 2\n"); })), 1)
        << include;
  }
}

TEST_F(Seal, AbsolutePathThatAppearsLaterIsNotRead) {
  for (const std::string& include : {absolute, std::string("NAME")}) {
    fs::remove(dir / "v.h");
    const Request request =
        from_text(fmt::format("\n#include {}\n{}", include, StoresValue)).define("NAME", absolute);
    const std::string error =
        error_of(compile_after(request, [&] { write(dir / "v.h", "#define VALUE 2\n"); }));
    EXPECT_THAT(error, testing::AllOf(HasSubstr("k.cu(2)"), HasSubstr("cannot open source file")));
  }
}

TEST_F(Seal, AbsolutePathThatAppearsLaterIsNotProbed) {
  const Request request =
      from_text("#if __has_include(NAME)\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n" + StoresValue)
          .define("NAME", absolute);
  EXPECT_EQ(stored_value(compile_after(request, [&] { write(dir / "v.h", ""); })), 1);
}

TEST_F(Seal, NameMadeFromTheCompilersOwnMacrosNeedsNoDeclaration) {
  const Request probing = from_file(write(
      dir / "k.cu",
      by_version + "#if __has_include(NAME)\n#include NAME\n#else\n#define VALUE 1\n#endif\n" + StoresValue));
  const Request absolute_name =
      from_text(by_version + "#include XSTR(" + dir.path().native() + "/v-__cplusplus-h)\n" + StoresValue);
  EXPECT_EQ(value_of(probing), 1);
  for (const int value : {2, 3}) {
    write(dir / "v-201703L-h", fmt::format("#define VALUE {}\n", value));
    EXPECT_EQ(value_of(probing), value);
    EXPECT_EQ(value_of(absolute_name), value);
  }
  EXPECT_EQ(get_anew(Request(probing).may_include("v-201703L-h").output(Output::Ptx)).origin(),
            Origin::Archive);
}

TEST_F(Seal, HeaderThatIsReachedThroughProcIsSealedToo) {
  const ScopedFolder inside(dir.path());
  const Request request = from_file(write(dir / "k.cu", "#include \"/proc/self/cwd/v.h\"\n" + StoresValue));
  for (const int value : {1, 2}) {
    write(dir / "v.h", fmt::format("#define VALUE {}\n", value));
    EXPECT_EQ(value_of(request), value);
  }
}

TEST_F(Seal, EndlessIncludeIsReportedByItsName) {
  write(dir / "loop.h", "#include \"loop.h\"\n");
  EXPECT_THAT(error_of(get_anew(from_file(write(dir / "k.cu", "#include \"loop.h\"\n")))),
              testing::AllOf(HasSubstr("loop.h"), testing::Not(HasSubstr("@"))));
}

TEST_F(Seal, ProbeInAMacroGetsEachFilesOwnAnswer) {
  write(dir / "a/v.h", "");
  for (const std::string name : {"a", "b"})
    write(dir / name / "asks.h", "constexpr int " + name + " =\n#if FOUND\n2;\n#else\n1;\n#endif\n");
  EXPECT_EQ(value_of(from_file(write(dir / "k.cu",
                                     "#define FOUND __has_include(\"v.h\")\n#include \"a/asks.h\"\n#include "
                                     "\"b/asks.h\"\n#define VALUE a * 10 + b\n" +
                                         StoresValue))),
            21);
}

TEST_F(Seal, ProbeInTheCodeIsNeverStale) {
  const Request request = from_text("#define VALUE 1 + __has_include(" + absolute + ")\n" + StoresValue);
  EXPECT_EQ(value_of(request), 1);
  write(dir / "v.h", "");
  EXPECT_EQ(value_of(request), 2);
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(Seal, IncludeBehindWhatLooksLikeACommentIsNeverStale) {
  const Request request =
      from_text("#if __has_include(<a/*b>)\n#endif\n#include " + absolute + "\n/* */\n" + StoresValue);
  for (const int value : {1, 2}) {
    write(dir / "v.h", fmt::format("#define VALUE {}\n", value));
    EXPECT_EQ(value_of(request), value);
  }
  EXPECT_EQ(get_anew(Request(request).output(Output::Ptx)).origin(), Origin::Archive);
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(Seal, MacroMayNameEitherOfTwoFilesAtOnePlace) {
  write(dir / "src/v.h", "#define VALUE 1");
  write(dir / "inc/v.h", "#define VALUE 2");
  const Request request =
      from_file(
          write(dir / "src/k.cu",
                "#ifdef X\n#define N <v.h>\n#else\n#define N \"v.h\"\n#endif\n#include N\n" + StoresValue))
          .include_dir(dir / "inc");
  EXPECT_EQ(value_of(request), 1);
  EXPECT_EQ(value_of(Request(request).define("X")), 2);
}

TEST_F(Seal, SourceNeverStandsInForAHeaderOfItsName) {
  write(dir / "sub/h.h", "#include NAME\n");
  write(dir / "sub/k.cu", "#define VALUE 2\n");
  const fs::path source =
      write(dir / "k.cu",
            "#ifndef AGAIN\n#define AGAIN\n#include NAME\n#include \"sub/h.h\"\n" + StoresValue + "#endif\n");
  EXPECT_EQ(value_of(from_file(source).define("NAME", "\"k.cu\"")), 2);
}

TEST_F(Seal, IncludeSpelledWithATrigraphIsNeverStale) {
  for (const int value : {1, 2}) {
    write(dir / "v.h", fmt::format("#define VALUE {}\n", value));
    EXPECT_EQ(value_of(from_text("?\?=include " + absolute + "\n" + StoresValue).option("--std=c++14")),
              value);
  }
}

TEST_F(Seal, FilesKeepTheirNames) {
  write(dir / "inc/lib/a.h", "// A guard.\n#ifndef A\n#define A\n#include \"../lib/b.h\"\n#endif\n");
  write(dir / "inc/lib/b.h", "#warning here\nconstexpr char b[] = __FILE__;\n");
  Request request =
      from_file(write(dir / "k.cu",
                      "#include <lib/a.h>\n#define VALUE sizeof b * 100 + sizeof __FILE__\n" + StoresValue))
          .include_dir(dir / "inc");
  EXPECT_EQ(value_of(request), sizeof "lib/b.h" * 100 + sizeof "k.cu");
  EXPECT_THAT(get_anew(request).artifact().log(), testing::StartsWith("lib/b.h(1): warning"));
  write(dir / "inc/lib/a.h", "#if 1 +\n#endif\n");
  EXPECT_THAT(error_of(get_anew(request)),
              testing::AllOf(HasSubstr("\nlib/a.h(1): error"), HasSubstr("compilation of \"k.cu\"")));
}

TEST_F(Seal, WorkingDirectoryIsNotSearched) {
  write(dir / "v.h", "#define VALUE 1\n");
  const ScopedFolder inside(dir.path());
  EXPECT_THAT(error_of(get_anew(from_text("#include \"v.h\"\n"))),
              HasSubstr("cannot open source file \"v.h\""));
}

TEST_F(Seal, MacrosThatExplodeAreStoppedByTheTimeLimit) {
  std::string text = "#define A0 +0\n";
  for (int level = 1; level <= 40; ++level) {
    const std::string below = " A" + std::to_string(level - 1);
    text.append("#define A").append(std::to_string(level)).append(below).append(below).append("\n");
  }
  Settings limited = settings();
  limited.compile_timeout = std::chrono::milliseconds(300);
  EXPECT_THAT(error_of(Cache(limited).get_all({from_text(text + "#if A40\n#include <a.h>\n#endif\n")})[0]),
              HasSubstr("k.cu: was stopped"));
}

TEST_F(Seal, BadFileIsAnErrorOnlyWhereItIsUsed) {
  write(dir / "utf16.h", std::string("\xff\xfe#\0", 4));
  fs::create_symlink("loop.h", dir / "loop.h");
  for (const auto& [header, why] : std::map<std::string, std::string>{{"utf16.h", "save it as UTF-8"},
                                                                      {"loop.h", "a loop of symbolic links"},
                                                                      {"/dev/zero", "not a regular file"}}) {
    Request request = from_file(write(dir / "k.cu", "#ifdef USE\n#include \"" + header + "\"\n#endif\n"));
    EXPECT_EQ(error_of(get_anew(request)), "succeeded");
    EXPECT_THAT(error_of(get_anew(request.define("USE"))), HasSubstr(why));
  }
}

TEST_F(Seal, FolderThatMayNotBeEnteredIsPassedOver) {
  write(dir / "barred/inc/v.h", "#define VALUE 1\n");
  write(dir / "open/v.h", "#define VALUE 2\n");
  fs::permissions(dir / "barred", fs::perms::none);
  Engine engine(Config::load(settings()));
  const auto seal = [&](const Request& request) { return engine.resolve_and_seal(RequestData::of(request)); };
  seal(storing(1));                  // Finds the toolkit, which may be closed to the other user too.
  const int user = setfsuid(65534);  // Root may enter anything. For others this does nothing.
  const Sealed found = seal(from_text("#include <v.h>\n" + StoresValue)
                                .include_dir(dir / "barred/inc")
                                .include_dir(dir / "open")
                                .output(Output::Ptx));
  const Sealed source = seal(from_file(dir / "barred/inc/v.h"));
  setfsuid(static_cast<uid_t>(user));
  fs::permissions(dir / "barred", fs::perms::owner_all);
  ASSERT_TRUE(found.unit) << found.failure.message;
  EXPECT_EQ(stored_value(engine.builder.build(*found.unit, -1).result()), 2);
  EXPECT_THAT(source.failure.message, HasSubstr("Permission denied"));
}

TEST_F(Seal, HeadersInMemoryFindTheirSiblings) {
  EXPECT_EQ(stored_value(get_anew(from_text("#include <lib/a.h>\n" + StoresValue)
                                      .header("lib/a.h", "#include \"../lib/b.h\"")
                                      .header("lib/b.h", "#define VALUE 4")
                                      .output(Output::Ptx))),
            4);
}

}  // namespace
}  // namespace jitcast::test
