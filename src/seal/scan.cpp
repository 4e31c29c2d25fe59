#include "seal/scan.hpp"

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

void read_include(Lexer& lexer, const Token& directive, Scan& found) {
  Include include{directive.span, std::nullopt, lexer.position(), directive.text == "include_next"};
  if (const auto header = lexer.next_header()) {
    include.header = header_name_of(*header);
    include.span.end = header->span.end;
    lexer.skip_line();
  } else {
    include.span.end = lexer.skip_line();
  }
  found.includes.push_back(std::move(include));
}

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

void read_directive(std::string_view text, Lexer& lexer, const Token& directive, Scan& found) {
  const std::string_view name = directive.text;
  if (name == "include" || name == "include_next") {
    read_include(lexer, directive, found);
  } else if (name == "define" || name == "undef") {
    Token macro = lexer.next();
    const Span rest{lexer.position(), lexer.skip_line()};
    if (macro.kind == TokenKind::Word)
      found.definitions.push_back(
          {std::move(macro.text), rest, sketch_of_words(rest.in(text)), name == "undef"});
  } else if (name == "if" || name == "elif") {
    const Span rest{lexer.position(), lexer.skip_line()};
    found.conditions.push_back({rest, sketch_of_words(rest.in(text))});
  } else if (name == "warning") {
    lexer.skip_message();
  } else {
    lexer.skip_line();
  }
}

}  // namespace

SourcePtr scan(TextPtr text) {
  constexpr std::string_view Operator = "_Pragma";
  const std::string_view bytes = text->bytes;
  Scan found;
  GuardFinder guard;
  std::size_t next_operator = find_word(bytes, Operator);
  for (Lexer lexer(bytes); !lexer.done();) {
    if (next_operator < lexer.position()) next_operator = find_word(bytes, Operator, lexer.position());
    if (guard.ignores_code()) lexer.skip_plain_lines(next_operator);
    const bool blank = lexer.peek_token() == '\n';
    const std::size_t begin = lexer.position();
    Token directive;
    if (enter_directive(lexer)) directive = lexer.next();
    const std::string_view name = directive.text;
    const bool is_pragma = name == "pragma" || bytes.substr(begin).starts_with(Operator);
    if (is_pragma && says_once(bytes, begin)) {
      found.once.push_back({begin, lexer.skip_line()});
    } else {
      read_directive(bytes, lexer, directive, found);
    }
    if (!blank) guard.see(name, lexer.position());
  }
  found.inside_guard = guard.inside();
  found.line_inside_guard = line_at(bytes, found.inside_guard);
  found.searches_next = find_word(bytes, "include_next") < bytes.size();
  return std::make_shared<const Source>(Source{std::move(text), std::move(found)});
}

std::vector<Span> code_lines(std::string_view text) {
  std::vector<Span> lines;
  Scan ignored;
  for (Lexer lexer(text); !lexer.done();) {
    const std::size_t begin = lexer.position();
    if (enter_directive(lexer)) {
      read_directive(text, lexer, lexer.next(), ignored);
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
