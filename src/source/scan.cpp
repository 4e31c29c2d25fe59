#include "source/scan.hpp"

#include <algorithm>
#include <cstring>

namespace jitcast {
namespace {

/// As std::string_view::find, which is many times slower for a word that starts with a common letter.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0) {
  const void* found = ::memmem(text.data() + from, text.size() - from, word.data(), word.size());
  return found == nullptr ? text.size()
                          : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

/// Takes the # if the line starts with one.
bool enter_directive(Lexer& lexer) {
  const char first = lexer.peek_token();
  return (first == '#' || first == '%') && lexer.next().text == "#";
}

/// Follows #if and #endif to tell whether one pair encloses everything.
class GuardFinder {
 public:
  /// `directive` is empty for a line of code. `next_line` is where the following line begins.
  void see(std::string_view directive, std::size_t next_line) {
    const bool opens = directive == "if" || directive == "ifdef" || directive == "ifndef";
    if (depth_ == 0 && opens && inside_ == 0) {
      inside_ = next_line;
    } else if (depth_ == 0 || (depth_ == 1 && directive.starts_with("el"))) {
      broken_ = true;
    }
    if (opens) ++depth_;
    if (directive == "endif") --depth_;
  }

  [[nodiscard]] bool ignores_code() const { return broken_ || depth_ > 0; }
  [[nodiscard]] std::size_t inside() const { return broken_ || depth_ != 0 ? 0 : inside_; }

 private:
  int depth_ = 0;
  std::size_t inside_ = 0;
  bool broken_ = false;
};

/// Whether the line at `at` is `#pragma once`, or the same as an operator.
bool says_once(std::string_view text, std::size_t at) {
  std::string words;
  for (Lexer lexer(text, at); words.size() < 20;) {
    const Token token = lexer.next();
    if (token.kind == TokenKind::EndOfLine) break;
    words.append(token.text) += ' ';
  }
  return words == "# pragma once " || words == "_Pragma ( \"once\" ) ";
}

void read_directive(Lexer& lexer, const Token& directive, Scan& found) {
  const std::string_view name = directive.text;
  const bool includes = name == "include" || name == "include_next";
  if (includes) found.last_include = directive.span.begin;
  if (name == "define" || name == "undef") {
    Token macro = lexer.next();
    const Span rest{lexer.position(), lexer.skip_line()};
    if (macro.kind == TokenKind::Word)
      found.definitions.push_back({std::move(macro.text), rest, name == "undef"});
  } else if (name.starts_with("if") || name.starts_with("elif") || (includes && !lexer.pass_header())) {
    found.conditions.push_back({{lexer.position(), lexer.skip_line()}, !name.ends_with("def")});
  } else if (name == "warning") {
    lexer.skip_message();
  } else {
    lexer.skip_line();
  }
}

}  // namespace

Scan scan(std::string_view text) {
  constexpr std::string_view Operator = "_Pragma";
  Scan found;
  GuardFinder guard;
  std::size_t next_operator = find_word(text, Operator);
  for (Lexer lexer(text); !lexer.done();) {
    if (next_operator < lexer.position()) next_operator = find_word(text, Operator, lexer.position());
    if (guard.ignores_code()) lexer.skip_plain_lines(next_operator);
    const bool blank = lexer.peek_token() == '\n';
    const std::size_t begin = lexer.position();
    Token directive;
    if (enter_directive(lexer)) directive = lexer.next();
    const bool is_pragma = directive.text == "pragma" || text.substr(begin).starts_with(Operator);
    found.says_once = found.says_once || (is_pragma && says_once(text, begin));
    read_directive(lexer, directive, found);
    if (!blank) guard.see(directive.text, lexer.position());
  }
  // In a header's name, what looks like the start of a comment is none, so that line's end is in doubt.
  const std::string_view opening = guard.inside() == 0 ? "" : found.conditions.front().span.in(text);
  if (opening.find('<') == std::string_view::npos) found.inside_guard = guard.inside();
  return found;
}

std::vector<Span> code_lines(std::string_view text) {
  std::vector<Span> lines;
  Scan ignored;
  for (Lexer lexer(text); !lexer.done();) {
    const std::size_t begin = lexer.position();
    if (enter_directive(lexer)) {
      read_directive(lexer, lexer.next(), ignored);
    } else {
      lines.push_back({begin, lexer.skip_line()});
    }
  }
  return lines;
}

std::size_t line_at(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  std::size_t line = 1;
  for (std::size_t at = before.find('\n'); at != std::string_view::npos; at = before.find('\n', at + 1))
    ++line;
  return line;
}

}  // namespace jitcast
