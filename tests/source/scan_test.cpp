#include "source/scan.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

namespace jitcast {
namespace {

using testing::ElementsAre;

std::vector<std::string> macros_in(const std::string& text) {
  std::vector<std::string> names;
  for (const Definition& it : scan(text).definitions) names.push_back(it.name);
  return names;
}

TEST(Scan, FindsDirectivesHoweverTheyAreWritten) {
  EXPECT_THAT(macros_in("#define a\n  # /* c */ define b // d\n%:define c\n#def\\\nine e\\\nf\n/* x\n*/ "
                        "#define g\n#undef h"),
              ElementsAre("a", "b", "c", "ef", "g", "h"));
}

TEST(Scan, IgnoresWhatOnlyLooksLikeADirective) {
  for (const char* text : {"/*\n#define a\n*/", "// \\\n#define a", "auto s = u8R\"x(\n)\"\n#define a\n)x\";",
                           "int x; /*\n*/ #define a", "\"\\\n#define a\"", "#pragma S R\"(\n#define a\n)\"",
                           "int n = 1'000; /* '\n#define a\n*/", "/\\\n*\n#define a\n*\\\n/"}) {
    EXPECT_THAT(macros_in(text), ElementsAre()) << text;
  }
}

TEST(Scan, IsNotBlindedByWhatOnlyLooksLikeAComment) {
  for (const char* before : {"\"/*\"", "'\"' \"/*\"", "don't /*", "// \\ ", "#warning a /*",
                             "#error a /*\nR\"( */", "VAR\"(\"", "#include <x/*y>"}) {
    EXPECT_THAT(macros_in(std::string(before) + "\n#define a\n"), ElementsAre("a")) << before;
  }
}

TEST(Scan, KnowsAGuardOnlyIfItEnclosesEverything) {
  const auto inside = [](const char* text) { return scan(text).inside_guard; };
  EXPECT_EQ(inside("// c\n#ifndef G\n#define G\n#if A\n#else\n#endif\n#endif // G\n\n"), 15U);
  EXPECT_EQ(inside("int x;\n#ifndef G\n#endif\n"), 0U);
  EXPECT_EQ(inside("#ifndef G\n#endif\nint x;\n"), 0U);
  EXPECT_EQ(inside("#ifndef G\n#else\n#endif\n"), 0U);
  EXPECT_EQ(inside("#ifndef G\n#endif\n#ifndef H\n#endif\n"), 0U);
  EXPECT_EQ(inside("#if __has_include(<a/*b>)\n/* */\n#endif\n"), 0U);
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
