#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitcast {

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
};

enum class TokenKind {
  Word,
  Other,      ///< A literal, or punctuation.
  EndOfLine,  ///< Also at the end of the text.
};

struct Token {
  TokenKind kind = TokenKind::Other;
  std::string text;     ///< Without line splices. The digraphs of # and ## are spelled as those.
  bool spaced = false;  ///< White space or a comment stands before it.
  Span span;
};

/// Splits text into preprocessing tokens as NVRTC does: it knows comments, line splices, raw strings and
/// digit separators, and a literal that is not closed ends with its line.
class Lexer {
 public:
  explicit Lexer(std::string_view text, std::size_t at = 0) : text_(text), at_(at) {}

  [[nodiscard]] bool done() const { return at_ >= text_.size(); }
  [[nodiscard]] std::size_t position() const { return at_; }

  /// Stays in front of a line's end: only skip_line passes that.
  Token next();
  /// False unless the next token is a header's name. Neither escapes nor comments exist inside one.
  bool pass_header();
  /// Skips space and comments, and gives the character after them, '\n' at the end.
  char peek_token();
  /// Moves to the next logical line, and returns where this one ended.
  std::size_t skip_line();
  /// The same for the text of a #warning, in which a comment's opening means nothing.
  void skip_message();
  /// From the start of a line, passes those that end before `limit` and hold neither a directive nor anything
  /// that could hide one.
  void skip_plain_lines(std::size_t limit);

 private:
  char peek();
  bool accept(char c);
  TokenKind pass_token();
  void pass_literal(char quote);
  bool pass_raw_string();
  void pass_number();
  void pass_to_line_end();
  void pass_block_comment();

  std::string_view text_;
  std::size_t at_;
};

/// The tokens of the logical line that starts at `at`.
std::vector<Token> tokens_of_line(std::string_view text, std::size_t at = 0);

}  // namespace jitcast
