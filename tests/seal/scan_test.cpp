#include "seal/scan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

namespace jitcast {
namespace {

using testing::ElementsAre;

std::vector<std::string> includes_in(const std::string& text) {
  std::vector<std::string> names;
  const SourcePtr source = scan(make_text(text));
  for (const Include& include : source->scan.includes)
    names.push_back(include.header ? include.header->quoted() : "macro");
  return names;
}

TEST(Scan, FindsDirectivesHoweverTheyAreWritten) {
  EXPECT_THAT(
      includes_in("#include<a>\n  # /* c */ include \"b\" // d\n%:include <c//d>\n#inc\\\nlude <e\\\nf>\n"
                  "/* x\n*/ #include <g>\n#include NAME\n#include_next <h>"),
      ElementsAre("<a>", "\"b\"", "<c//d>", "<ef>", "<g>", "macro", "<h>"));
}

TEST(Scan, IgnoresWhatOnlyLooksLikeADirective) {
  for (const char* text :
       {"/*\n#include <a>\n*/", "// \\\n#include <a>", "auto s = u8R\"x(\n)\"\n#include <a>\n)x\";",
        "int x; /*\n*/ #include <a>", "\"\\\n#include <a>\"", "#define S R\"(\n#include <a>\n)\"",
        "int n = 1'000; /* '\n#include <a>\n*/", "/\\\n*\n#include <a>\n*\\\n/"}) {
    EXPECT_THAT(includes_in(text), ElementsAre()) << text;
  }
}

TEST(Scan, IsNotBlindedByWhatOnlyLooksLikeAComment) {
  for (const char* before : {"\"/*\"", "'\"' \"/*\"", "don't /*", "// \\ ", "#warning a /*",
                             "#error a /*\nR\"( */", "VAR\"(\"", "#include <x/*y>"}) {
    EXPECT_THAT(includes_in(std::string(before) + "\n#include <a>\n"), testing::Contains("<a>")) << before;
  }
}

TEST(Scan, KnowsAGuardOnlyIfItEnclosesEverything) {
  const auto inside = [](const char* text) { return scan(make_text(text))->scan.inside_guard; };
  EXPECT_EQ(inside("// c\n#ifndef G\n#define G\n#if A\n#else\n#endif\n#endif // G\n\n"), 15U);
  EXPECT_EQ(inside("int x;\n#ifndef G\n#endif\n"), 0U);
  EXPECT_EQ(inside("#ifndef G\n#endif\nint x;\n"), 0U);
  EXPECT_EQ(inside("#ifndef G\n#else\n#endif\n"), 0U);
  EXPECT_EQ(inside("#ifndef G\n#endif\n#ifndef H\n#endif\n"), 0U);
}

TEST(Scan, SkippingALineAgreesWithLexingIt) {
  const std::vector<std::string> pieces{"\n", " ", "/", "*", "\"", "'", "\\", "R", "(",
                                        ")",  "1", "e", "+", ".",  "a", "#",  "%:"};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto count = random() % 24; count > 0; --count) text += pieces[random() % pieces.size()];
    Lexer slow(text);
    while (slow.next().kind != TokenKind::EndOfLine) {
    }
    ASSERT_EQ(Lexer(text).skip_line(), slow.position()) << text;
  }
}

}  // namespace
}  // namespace jitcast
