// The compiler must see nothing but the unit. Where that cannot be arranged, the request must fail.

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
    return (sealed.unit ? engine.build(*sealed.unit, -1) : sealed.failure).result();
  }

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
    EXPECT_THAT(error, testing::AllOf(HasSubstr("k.cu(2)"), HasSubstr("cannot find the header")));
  }
}

TEST_F(Seal, AbsolutePathThatAppearsLaterIsNotProbed) {
  const Request request =
      from_text("#if __has_include(NAME)\n#define VALUE 2\n#else\n#define VALUE 1\n#endif\n" + StoresValue)
          .define("NAME", absolute);
  EXPECT_EQ(stored_value(compile_after(request, [&] { write(dir / "v.h", ""); })), 1);
}

TEST_F(Seal, AbsolutePathThatWasNotForeseenFailsTheCompile) {
  write(dir / "v-201703L-h", "#define VALUE 1\n");
  Request request = from_text("#define STR(x) #x\n#define XSTR(x) STR(x)\n#include XSTR(" +
                              dir.path().native() + "/v-__cplusplus-h)\n" + StoresValue);
  EXPECT_THAT(error_of(get_anew(request)), testing::AllOf(HasSubstr("k.cu(3)"), HasSubstr("may_include")));
  EXPECT_EQ(stored_value(get_anew(request.may_include((dir / "v-201703L-h").native()).output(Output::Ptx))),
            1);
}

TEST_F(Seal, ProbeThatCannotBeExpandedIsRefusedUntilItsHeadersAreDeclared) {
  Request request = from_file(write(
      dir / "k.cu",
      by_version + "#if __has_include(NAME)\n#include NAME\n#else\n#define VALUE 1\n#endif\n" + StoresValue));
  EXPECT_THAT(error_of(get_anew(request)),
              HasSubstr("k.cu:4: cannot tell which header __has_include asks for"));
  request.may_include("v-201703L-h").output(Output::Ptx);
  EXPECT_EQ(stored_value(get_anew(request)), 1);
  write(dir / "v-201703L-h", "#define VALUE 2\n");
  EXPECT_EQ(stored_value(get_anew(request)), 2);
}

TEST_F(Seal, ProbeThatNeedsTwoAnswersIsRefused) {
  write(dir / "a/v.h", "");
  for (const char* header : {"a/asks.h", "b/asks.h"}) write(dir / header, "#if FOUND\n#endif\n");
  const Request request = from_file(write(
      dir / "k.cu", "#define FOUND __has_include(\"v.h\")\n#include \"a/asks.h\"\n#include \"b/asks.h\"\n"));
  EXPECT_THAT(error_of(get_anew(request)), HasSubstr("b/asks.h:1: macros ask __has_include for \"v.h\""));
}

TEST_F(Seal, HiddenProbeOfAMissingAbsolutePathIsRefused) {
  EXPECT_THAT(
      error_of(get_anew(from_text("#define FOUND __has_include(" + absolute + ")\n#if FOUND\n#endif\n"))),
      HasSubstr("cannot be hidden from NVRTC"));
}

TEST_F(Seal, NameThatMeansTwoFilesAtOnePlaceIsAnError) {
  write(dir / "src/v.h", "");
  write(dir / "inc/v.h", "");
  const fs::path source =
      write(dir / "src/k.cu", "#ifdef X\n#define N <v.h>\n#else\n#define N \"v.h\"\n#endif\n#include N\n");
  EXPECT_THAT(error_of(get_anew(from_file(source).include_dir(dir / "inc"))),
              HasSubstr("name both \"v.h\" and <v.h>"));
}

TEST_F(Seal, SourceNeverStandsInForAHeaderOfItsName) {
  write(dir / "sub/h.h", "#include NAME\n");
  write(dir / "sub/k.cu", "#define VALUE 2\n");
  const fs::path source =
      write(dir / "k.cu", "#ifndef AGAIN\n#define AGAIN\n#include NAME\n#include \"sub/h.h\"\n#endif\n");
  EXPECT_THAT(error_of(get_anew(from_file(source).define("NAME", "\"k.cu\""))),
              HasSubstr("the header that macros name here"));
}

TEST_F(Seal, TrigraphIsRefusedWhereItWouldWork) {
  write(dir / "v.h", "#define VALUE 1\n");
  EXPECT_THAT(error_of(get_anew(from_text("?\?=include " + absolute).option("--std=c++14"))),
              HasSubstr("k.cu:1: a trigraph"));
}

TEST_F(Seal, WorkingDirectoryIsNotSearched) {
  write(dir / "v.h", "#define VALUE 1\n");
  const ScopedFolder inside(dir.path());
  EXPECT_THAT(error_of(get_anew(from_text("#include \"v.h\"\n"))),
              HasSubstr("cannot find the header \"v.h\""));
}

TEST_F(Seal, MacrosThatExplodeAreRefused) {
  std::string text = "#define A0 x\n";
  for (int level = 1; level <= 40; ++level) {
    const std::string below = " A" + std::to_string(level - 1);
    text.append("#define A").append(std::to_string(level)).append(below).append(below).append("\n");
  }
  EXPECT_THAT(error_of(get_anew(from_text(text + "#if __has_include(A40)\n#endif\n"))),
              HasSubstr("cannot tell which header"));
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
  EXPECT_EQ(stored_value(engine.build(*found.unit, -1).result()), 2);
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
