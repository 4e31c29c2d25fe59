#include <cmath>
#include <set>

#include "cuda/driver.hpp"
#include "request/snapshot.hpp"
#include "support/command.hpp"
#include "support/kernels.hpp"

namespace jitcast::test {
namespace {

Request with_options(const Words& words) {
  Request request = from_text("");
  for (const std::string& word : words) request.option(word);
  return request;
}

std::string problem_of(const Request& request) {
  try {
    resolve(RequestData::of(request), {}, native_arch);
    return "none";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::Input);
    return error.what();
  }
}

TEST(Request, EverySpellingOfAnIncludeOptionIsAnIncludeDir) {
  const Digest expected = RequestData::of(from_text("").include_dir("my dir")).key();
  for (const Words& words :
       {Words{"-Imy dir"}, Words{"-I my dir"}, Words{" -I=./my dir/"}, Words{"-I", "my dir"},
        Words{"--include-path=my dir"}, Words{"--include-path", "my dir"}}) {
    EXPECT_EQ(RequestData::of(with_options(words)).key(), expected) << words[0];
  }
}

TEST(Request, EverySpellingOfADefineIsThatDefine) {
  const Digest expected = RequestData::of(from_text("").define("X")).key();
  for (const Words& words : {Words{"-DX"}, Words{"-DX=1"}, Words{"-D", "X=1"}, Words{"--define-macro=X=1"}}) {
    EXPECT_EQ(RequestData::of(with_options(words)).key(), expected) << words[0];
  }
  EXPECT_EQ(RequestData::of(from_text("").define("X", true)).key(), expected);
}

TEST(Request, NumbersKeepTheirKind) {
  enum { Fourth = 4 };
  enum class Scheme : char { Upwind = 2 };
  const auto text_of = [](auto value) {
    return RequestData::of(from_text("").define("X", value)).own.defines.at(0).value;
  };
  EXPECT_EQ(text_of(Fourth), "4");
  EXPECT_EQ(text_of(Scheme::Upwind), "2");
  EXPECT_EQ(text_of(std::size_t{256}), "256");
  EXPECT_EQ(text_of(0.1F), "0.1f");
  EXPECT_EQ(text_of(2.0F), "2.0f");
  EXPECT_EQ(text_of("float"), "float");
}

TEST(Request, OptionsThatReachOutsideTheUnitAreRefused) {
  for (const Words& words :
       {Words{"--use-pch=x.pch"}, Words{"-use-pch", "x.pch"}, Words{"--create-pch=x.pch"},
        Words{"--time=t.csv"}, Words{"-Xcudafe=--sys_include=d"}, Words{"-Xcudafe", "--preinclude=h"},
        Words{"-Xptxas=--options-file=f"}, Words{"-Xptxas", "-optf=f"}, Words{"--some-new-include=d"},
        Words{"@flags"}, Words{"--optix-ir"}, Words{"-arch=sm_80"}, Words{"-w\n-I."}}) {
    EXPECT_THAT(problem_of(with_options(words)), HasSubstr("is refused")) << words[0];
  }
}

TEST(Request, AutomaticPchIsDropped) {
  EXPECT_EQ(RequestData::of(with_options({"--pch", "--pch-dir", "/tmp", "-pch-messages=false"})).key(),
            RequestData::of(from_text("")).key());
}

TEST(Request, WrongArgumentsAreNamed) {
  EXPECT_THAT(problem_of(Request::from_file("k.cu")), HasSubstr("no architecture"));
  EXPECT_THAT(problem_of(from_text("").arch("hopper")), HasSubstr("unknown architecture \"hopper\""));
  EXPECT_THAT(problem_of(from_text("").arch("compute_90").output(Output::Cubin)), HasSubstr("has no cubin"));
  EXPECT_THAT(problem_of(from_text("").define("A B", 1)), HasSubstr("\"A B\" is not a macro name"));
  EXPECT_THAT(problem_of(from_text("").define("A", "1\n#include \"/etc/passwd\"")), HasSubstr("one line"));
  EXPECT_THAT(problem_of(from_text("").define("A", std::nan(""))), HasSubstr("no literal"));
  EXPECT_THAT(problem_of(from_text("").name("k\n#include \"/etc/passwd\"")), HasSubstr("one line"));
  EXPECT_THAT(problem_of(from_text("").option("-I")), HasSubstr("lacks its value"));
  EXPECT_THAT(problem_of(from_text(std::string("a\n\0b", 4))), HasSubstr("k.cu:2: a NUL byte"));
}

TEST(Request, PathsAreFixedWhenTheyAreGiven) {
  const Scratch dir;
  const Request request = [&] {
    const ScopedFolder inside(dir.path());
    return Request::from_file("./k.cu").option("-I../inc").option("--pre-include=first.h");
  }();
  const RequestData& data = RequestData::of(request);
  EXPECT_EQ(data.source, dir / "k.cu");
  EXPECT_EQ(data.own.include_dirs.at(0), dir / "../inc");
  EXPECT_EQ(data.own.pre_includes.at(0).folder, dir.path());
}

TEST(Request, CopyIsIndependent) {
  const Request base = from_text("");
  Request variant = base;
  variant.define("X", 2);
  EXPECT_TRUE(RequestData::of(base).own.defines.empty());
  EXPECT_NE(RequestData::of(base).key(), RequestData::of(variant).key());
}

TEST(Keys, FollowEachChangeAndAreKeptByACopy) {
  Request request = from_text("");
  std::set<Digest> keys{RequestData::of(request).key()};
  for (int turn = 0; turn < 3; ++turn) {
    const std::string word = "W" + std::to_string(turn);
    keys.insert(RequestData::of(request.define(word)).key());
    keys.insert(RequestData::of(request.name(word)).key());
    keys.insert(RequestData::of(request.with(Options().include_dir(word))).key());
    keys.insert(RequestData::of(request.link(Fragment::from_source(word, ""))).key());
  }
  EXPECT_EQ(keys.size(), 13U);
  Request other = from_text("int x;");
  static_cast<void>(RequestData::of(other).key());
  other = request;
  EXPECT_EQ(RequestData::of(other).key(), RequestData::of(request).key());
}

}  // namespace
}  // namespace jitcast::test
