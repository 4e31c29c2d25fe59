// The look at a text's directives.

#include "source/scan.hpp"

#include "base/text.hpp"
#include "fuzz.hpp"
#include "jitcast/error.hpp"

namespace jitcast::fuzz {

void try_input(std::string bytes) try {
  const std::string text = normalize_text(std::move(bytes), "input");
  const auto require_inside = [&](const Span& span) {
    require(span.begin <= span.end && span.end <= text.size());
  };
  const Scan found = scan(text);
  for (const Definition& it : found.definitions) require_inside(it.rest);
  for (const Condition& it : found.conditions) require_inside(it.span);
  for (const Span& line : code_lines(text)) {
    require_inside(line);
    for (const Token& token : tokens_of_line(text, line.begin)) require_inside(token.span);
  }
  require(found.inside_guard <= text.size());
} catch (const Error&) {
  return;
}

}  // namespace jitcast::fuzz
