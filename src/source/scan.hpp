#pragma once

// A look at the directives of a text, whatever #if they stand under. It expands no macro, and finds no
// header.

#include <string>
#include <string_view>
#include <vector>

#include "source/lexer.hpp"

namespace jitcast {

struct Definition {
  std::string name;
  Span rest;  ///< The parameters and the body.
  bool undefine = false;
};

/// The operand of an #if or one of its kin, or of an #include that macros name.
struct Condition {
  Span span;
  bool expands = true;  ///< Not that of an #ifdef.
};

struct Scan {
  std::vector<Definition> definitions;
  std::vector<Condition> conditions;
  std::size_t last_include = 0;  ///< Where it stands.
  bool says_once = false;
  /// Where the line after an include guard's #ifndef begins. Zero unless one guard encloses the whole text.
  std::size_t inside_guard = 0;
};

Scan scan(std::string_view text);

/// The logical lines that are not directives.
std::vector<Span> code_lines(std::string_view text);

/// Counted from 1.
std::size_t line_at(std::string_view text, std::size_t offset);

}  // namespace jitcast
