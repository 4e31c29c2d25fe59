#include "base/text.hpp"

#include <gtest/gtest.h>

#include "base/encoding.hpp"

namespace jitcast {
namespace {

TEST(Text, LineEndsAndByteOrderMarkAreNormalized) {
  EXPECT_EQ(normalize_text("\xEF\xBB\xBFx\r\ny\r\n", "f"), "x\ny\n");
  EXPECT_EQ(normalize_text("x\ry\r", "f"), "x\ny\n");
  EXPECT_EQ(normalize_text("x\r\r\ny\rz\n", "f"), "x\ny\rz\n");
}

TEST(Text, PrintableLeavesNoControlForTheTerminal) {
  EXPECT_EQ(printable("a\x1b[2J\n\xc2\x9b\xff é"), R"(a\x1b[2J\x0a\xc2\x9b\xff é)");
  EXPECT_EQ(printable("a\n\tb\r", true), "a\n\tb\\x0d");
}

TEST(Text, Utf8IsCheckedStrictly) {
  EXPECT_TRUE(is_utf8("ü€😀"));
  for (const char* bad : {"\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x82"})
    EXPECT_FALSE(is_utf8(bad));
}

TEST(Text, DoubleStaysADoubleLiteral) {
  EXPECT_EQ(literal_of(2.0), "2.0");
  EXPECT_EQ(literal_of(0.1), "0.1");
  EXPECT_EQ(literal_of(-1e-300), "-1e-300");
}

TEST(Encoding, MovingABoundaryChangesTheDigest) {
  using Strings = std::vector<std::string>;
  EXPECT_NE(digest_of(Strings{"ab", "c"}), digest_of(Strings{"a", "bc"}));
  EXPECT_NE(digest_of(Strings{"a"}, Strings{}), digest_of(Strings{}, Strings{"a"}));
}

TEST(Encoding, ShortBytesAreAnError) {
  const std::string bytes = encode(std::vector<std::string>{"one", "two"});
  EXPECT_EQ(decode<std::vector<std::string>>(bytes).at(1), "two");
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(decode<std::vector<std::string>>(bytes.substr(0, size)), Error);
  }
}

}  // namespace
}  // namespace jitcast
