#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"
#include "seal/lexer.hpp"

namespace jitcast {

struct Include {
  Span span;                         ///< From the word `include` to the end of the operand.
  std::optional<HeaderName> header;  ///< Empty if macros name it.
  std::size_t operand = 0;
  bool next = false;  ///< #include_next
};

struct Definition {
  std::string name;
  Span rest;                ///< The parameters and the body.
  WordSketch mentions = 0;  ///< Of `rest`.
  bool undefine = false;
};

/// Of an #if or an #elif.
struct Condition {
  Span span;
  WordSketch mentions = 0;
};

/// The directives of one text, whatever #if they stand under.
struct Scan {
  std::vector<Include> includes;
  std::vector<Definition> definitions;
  std::vector<Condition> conditions;
  std::vector<Span> once;  ///< Each line that says `#pragma once`.
  /// Where the line after an include guard's #ifndef begins. Zero unless one guard encloses the whole text.
  std::size_t inside_guard = 0;
  std::size_t line_inside_guard = 1;
  /// Whether its place on the search path can matter.
  bool searches_next = false;
};

struct Source {
  TextPtr text;
  Scan scan;
};

using SourcePtr = std::shared_ptr<const Source>;

SourcePtr scan(TextPtr text);

/// The logical lines that are not directives.
std::vector<Span> code_lines(std::string_view text);

/// Counted from 1.
std::size_t line_at(std::string_view text, std::size_t offset);

}  // namespace jitcast
