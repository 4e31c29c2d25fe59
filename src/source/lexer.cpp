#include "source/lexer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "source/word_set.hpp"

namespace jitcast {
namespace {

constexpr std::string_view Splice = "\\\n";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The first place from `at` on that holds one of `Wanted`, or the text's size. Megabytes of toolkit headers
/// pass through here, so it looks at 16 bytes at once.
template <char... Wanted>
std::size_t find_any(std::string_view text, std::size_t at) {
  using Bytes [[gnu::vector_size(16)]] = char;
  for (Bytes bytes; at + sizeof bytes <= text.size(); at += sizeof bytes) {
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(((bytes == Wanted) | ...));
    if (low != 0) return at + static_cast<std::size_t>(std::countr_zero(low)) / 8;
    if (high != 0) return at + 8 + static_cast<std::size_t>(std::countr_zero(high)) / 8;
  }
  while (at < text.size() && ((text[at] != Wanted) && ...)) ++at;
  return at;
}

}  // namespace

char Lexer::peek() {
  while (at_ + 1 < text_.size() && text_[at_] == '\\' && text_[at_ + 1] == '\n') at_ += 2;
  return done() ? '\n' : text_[at_];
}

bool Lexer::accept(char c) {
  if (peek() != c) return false;
  ++at_;
  return true;
}

void Lexer::pass_to_line_end() {
  for (;; ++at_) {
    at_ = std::min(text_.find('\n', at_), text_.size());
    if (done() || text_[at_ - 1] != '\\') return;
  }
}

void Lexer::pass_block_comment() {
  // Comments hold far more stars than slashes.
  for (const std::size_t begin = at_; (at_ = text_.find('/', at_)) != std::string_view::npos;) {
    std::string_view inside = text_.substr(begin, at_++ - begin);
    while (inside.ends_with(Splice)) inside.remove_suffix(Splice.size());
    if (inside.ends_with('*')) return;
  }
  at_ = text_.size();
}

char Lexer::peek_token() {
  for (;;) {
    const char c = peek();
    if (c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v') {
      ++at_;
      continue;
    }
    if (c != '/') return c;
    const std::size_t slash = at_++;
    if (accept('/')) {
      pass_to_line_end();
    } else if (accept('*')) {
      pass_block_comment();
    } else {
      at_ = slash;
      return c;
    }
  }
}

void Lexer::pass_literal(char quote) {
  while (peek() != '\n') {
    const char c = text_[at_++];
    if (c == quote) return;
    if (c == '\\' && peek() != '\n') ++at_;
  }
}

bool Lexer::pass_raw_string() {
  constexpr std::size_t LongestDelimiter = 16;
  const std::string_view head = text_.substr(at_ + 1, LongestDelimiter + 1);
  const std::size_t open = head.find_first_of("( )\\\t\n");
  if (open == std::string_view::npos || head[open] != '(') return false;
  const std::string closing = ")" + std::string(head.substr(0, open)) + '"';
  const std::size_t close = text_.find(closing, at_ + open + 2);
  at_ = close == std::string_view::npos ? text_.size() : close + closing.size();
  return true;
}

void Lexer::pass_number() {
  for (char last = '0';; ++at_) {
    const char c = peek();
    const bool exponent =
        (c == '+' || c == '-') && (last == 'e' || last == 'E' || last == 'p' || last == 'P');
    const bool separator = c == '\'' && at_ + 1 < text_.size() && is_word_character(text_[at_ + 1]);
    if (!is_word_character(c) && c != '.' && !exponent && !separator) return;
    last = c;
  }
}

TokenKind Lexer::pass_token() {
  const std::size_t begin = at_;
  const char c = text_[at_++];
  if (is_digit(c) || (c == '.' && is_digit(peek()))) {
    pass_number();
  } else if (is_word_character(c)) {
    while (is_word_character(peek())) ++at_;
    if (peek() != '"') return TokenKind::Word;
    const std::string prefix = without_splices(text_.substr(begin, at_ - begin));
    const bool raw = prefix == "R" || prefix == "u8R" || prefix == "uR" || prefix == "UR" || prefix == "LR";
    if (!raw || !pass_raw_string()) return TokenKind::Word;
  } else if (c == '"' || c == '\'') {
    pass_literal(c);
  } else if (c == '#') {
    accept('#');
  } else if (c == '%' && accept(':') && text_.substr(at_, 2) == "%:") {
    at_ += 2;
  }
  return TokenKind::Other;
}

Token Lexer::next() {
  peek();
  const std::size_t before = at_;
  const char first = peek_token();
  Token token{TokenKind::EndOfLine, {}, at_ != before, {at_, at_}};
  if (first == '\n') return token;
  token.kind = pass_token();
  token.span.end = at_;
  token.text = without_splices(token.span.in(text_));
  if (token.text.front() != '%') return token;
  if (token.text == "%:") token.text = "#";
  if (token.text == "%:%:") token.text = "##";
  return token;
}

bool Lexer::pass_header() {
  const char open = peek_token();
  if (open != '"' && open != '<') return false;
  const char close = open == '"' ? '"' : '>';
  for (++at_; peek() != '\n' && !accept(close);) ++at_;
  return true;
}

std::size_t Lexer::skip_line() {
  for (;;) {
    // Only these characters can decide where a logical line ends.
    const std::size_t begin = at_;
    const std::size_t stop = find_any<'\n', '/', '"', '\'', '\\'>(text_, begin);
    at_ = stop;
    if (!done() && text_[at_] != '\n' && text_[at_] != '/') {
      while (at_ > begin && (is_word_character(text_[at_ - 1]) || text_[at_ - 1] == '.')) --at_;
    }
    do {
      if (peek_token() == '\n') return done() ? at_ : at_++;
      pass_token();
    } while (at_ <= stop);
  }
}

void Lexer::skip_plain_lines(std::size_t limit) {
  const std::size_t stop = std::min(find_any<'#', '%', '/', '"', '\'', '\\'>(text_, at_), limit);
  if (stop > at_) at_ += text_.substr(at_, stop - at_).rfind('\n') + 1;
}

void Lexer::skip_message() {
  pass_to_line_end();
  skip_line();
}

std::vector<Token> tokens_of_line(std::string_view text, std::size_t at) {
  std::vector<Token> tokens;
  for (Lexer lexer(text, at);;) {
    Token token = lexer.next();
    if (token.kind == TokenKind::EndOfLine) return tokens;
    tokens.push_back(std::move(token));
  }
}

}  // namespace jitcast
