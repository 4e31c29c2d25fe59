#include "seal/lexer.hpp"

#include <algorithm>
#include <array>

namespace jitcast {
namespace {

constexpr std::string_view Splice = "\\\n";

template <class Test>
constexpr std::array<bool, 256> table_of(Test test) {
  std::array<bool, 256> table{};
  for (std::size_t c = 0; c < table.size(); ++c) table[c] = test(static_cast<char>(c));
  return table;
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr auto WordCharacters = table_of([](char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         static_cast<unsigned char>(c) >= 0x80;
});

/// The characters that can decide where a logical line ends.
constexpr auto LineShapers =
    table_of([](char c) { return c == '\n' || c == '/' || c == '"' || c == '\'' || c == '\\'; });

}  // namespace

bool is_word_character(char c) { return WordCharacters[static_cast<unsigned char>(c)]; }

bool is_probe(std::string_view word) { return word == "__has_include" || word == "__has_include_next"; }

std::string without_splices(std::string_view text) {
  std::string joined;
  for (std::size_t at = 0; (at = text.find(Splice)) != std::string_view::npos; text.remove_prefix(at + 2)) {
    joined += text.substr(0, at);
  }
  return joined += text;
}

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
      do {
        at_ = std::min(text_.find('*', at_), text_.size() - 1) + 1;
      } while (!done() && !accept('/'));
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
    if (c == '"' && at_ - begin > 2 && text_[at_ - 1] == '"') return TokenKind::Header;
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
  if (token.text == "%:") token.text = "#";
  if (token.text == "%:%:") token.text = "##";
  return token;
}

std::optional<Token> Lexer::next_header() {
  const std::size_t before = at_;
  const char open = peek_token();
  if (open == '"' || open == '<') {
    const char close = open == '"' ? '"' : '>';
    const std::size_t begin = at_++;
    while (peek() != close && peek() != '\n') ++at_;
    if (accept(close)) {
      Token token{TokenKind::Header,
                  without_splices(text_.substr(begin, at_ - begin)),
                  begin != before,
                  {begin, at_}};
      if (token.text.size() > 2) return token;
    }
  }
  at_ = before;
  return std::nullopt;
}

std::size_t Lexer::skip_line() {
  for (;;) {
    // Megabytes of toolkit headers pass through here, so only the rare characters are lexed.
    const std::size_t begin = at_;
    std::size_t stop = begin;
    while (stop < text_.size() && !LineShapers[static_cast<unsigned char>(text_[stop])]) ++stop;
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

void Lexer::skip_message() {
  pass_to_line_end();
  skip_line();
}

std::vector<Token> tokens_of_line(std::string_view text, std::size_t at) {
  std::vector<Token> tokens;
  for (Lexer lexer(text, at);;) {
    const std::size_t count = tokens.size();
    const bool in_probe = count >= 2 && tokens[count - 1].text == "(" && is_probe(tokens[count - 2].text);
    std::optional<Token> token = in_probe ? lexer.next_header() : std::nullopt;
    if (!token) token = lexer.next();
    if (token->kind == TokenKind::EndOfLine) return tokens;
    tokens.push_back(std::move(*token));
  }
}

HeaderName header_name_of(const Token& header) {
  return {header.text.substr(1, header.text.size() - 2), header.text[0] == '<'};
}

}  // namespace jitcast
