#include "seal/scan.hpp"

#include <algorithm>

namespace jitcast {
namespace {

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
  for (const Token& token : tokens_of_line(text, at)) words += token.text + ' ';
  return words == "# pragma once " || words == "_Pragma ( \"once\" ) ";
}

void read_directive(Lexer& lexer, const Token& directive, Scan& found) {
  const std::string& name = directive.text;
  if (name == "include" || name == "include_next") {
    read_include(lexer, directive, found);
  } else if (name == "define" || name == "undef") {
    Token macro = lexer.next();
    const Span rest{lexer.position(), lexer.skip_line()};
    if (macro.kind == TokenKind::Word)
      found.definitions.push_back({std::move(macro.text), rest, name == "undef"});
  } else if (name == "if" || name == "elif") {
    found.conditions.push_back({lexer.position(), lexer.skip_line()});
  } else if (name == "warning") {
    lexer.skip_message();
  } else {
    lexer.skip_line();
  }
}

}  // namespace

SourcePtr scan(TextPtr text) {
  Scan found;
  GuardFinder guard;
  for (Lexer lexer(text->bytes); !lexer.done();) {
    const bool blank = lexer.peek_token() == '\n';
    const std::size_t begin = lexer.position();
    Token directive;
    if (enter_directive(lexer)) directive = lexer.next();
    const bool is_pragma = directive.text == "pragma" || text->bytes.compare(begin, 7, "_Pragma") == 0;
    if (is_pragma && says_once(text->bytes, begin)) {
      found.once.push_back({begin, lexer.skip_line()});
    } else {
      read_directive(lexer, directive, found);
    }
    if (!blank) guard.see(directive.text, lexer.position());
  }
  found.inside_guard = guard.inside();
  found.searches_next = text->bytes.find("include_next") != std::string::npos;
  return std::make_shared<const Source>(Source{std::move(text), std::move(found)});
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
  return 1 + static_cast<std::size_t>(std::count(before.begin(), before.end(), '\n'));
}

}  // namespace jitcast
