// The include scanner, with the expansion of macros that name headers.

#include "seal/scan.hpp"

#include "fuzz.hpp"
#include "seal/expand.hpp"
#include "seal/probes.hpp"

namespace jitcast::fuzz {

void try_input(std::string bytes) try {
  const SourcePtr source = scan(make_text(normalize_text(std::move(bytes), "input")));
  const std::string& text = source->text->bytes;
  const auto require_inside = [&](const Span& span) {
    require(span.begin <= span.end && span.end <= text.size());
  };
  Macros macros;
  macros.add(*source, DefinedIn::UserFile);
  for (const Include& include : source->scan.includes) {
    require_inside(include.span);
    if (include.header) continue;
    for (const Expansion& it : expand(tokens_of_line(text, include.operand), macros).all) header_names_in(it);
  }
  for (const Span& line : source->scan.once) require_inside(line);
  for (const Span& line : code_lines(text)) require_inside(line);
  require(source->scan.inside_guard <= text.size());
  for (const ProbingLine& line : ProbeFinder(macros).find(*source, false)) {
    for (const Probe& probe : line.probes) require_inside(probe.operand.value_or(Span{}));
  }
} catch (const Error&) {
  return;
}

}  // namespace jitcast::fuzz
