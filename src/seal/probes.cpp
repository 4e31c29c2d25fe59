#include "seal/probes.hpp"

#include <algorithm>

#include "seal/expand.hpp"

namespace jitcast {
namespace {

/// `defined(X)` does not expand X.
void hide_operands_of_defined(std::vector<Token>& tokens) {
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (tokens[at].text != "defined") continue;
    const std::size_t operand = tokens[at + 1].text == "(" ? at + 2 : at + 1;
    if (operand < tokens.size()) tokens[operand] = {TokenKind::Other, "0", true, {}};
  }
}

void collect_probes(const Expansion& tokens, bool is_condition, ProbingLine& line) {
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    const ExpandedToken& open = tokens[at + 1];
    if (!is_probe(tokens[at].text) || open.text != "(") continue;
    const auto rest = std::span(tokens).subspan(at + 2);
    const auto close = std::find_if(rest.begin(), rest.end(), [](const Token& it) { return it.text == ")"; });
    const auto operand = rest.first(static_cast<std::size_t>(close - rest.begin()));
    const bool unknown =
        std::any_of(operand.begin(), operand.end(), [](const auto& it) { return it.unknown; });
    if (close == rest.end() || unknown) {
      line.complete = false;
      continue;
    }
    std::optional<Span> written;
    if (tokens[at].verbatim && open.verbatim && close->verbatim) {
      written = Span{open.span.end, close->span.begin};
    } else if (is_condition && operand.size() == 1 && operand[0].verbatim) {
      written = operand[0].span;  // Outside a condition, a wrapper could also use the string as data.
    }
    for (HeaderName& header : header_names_in(operand)) {
      line.probes.push_back({std::move(header), tokens[at].text.ends_with("next"), written});
    }
  }
}

}  // namespace

ProbeFinder::ProbeFinder(Macros& macros)
    : macros_(macros), probing_(macros.probing()), probing_or_pasting_(macros.probing_or_pasting(probing_)) {}

ProbingLine ProbeFinder::examine(std::string_view text, Span line, bool is_condition) {
  std::vector<Token> tokens = tokens_of_line(text, line.begin);
  hide_operands_of_defined(tokens);
  const Expansions expansions = expand(tokens, macros_, is_condition ? &probing_or_pasting_ : &probing_);
  const bool surely_probes =
      std::any_of(tokens.begin(), tokens.end(), [&](const Token& it) { return probing_.contains(it.text); });
  ProbingLine found{line.begin, {}, expansions.complete || !surely_probes};
  for (const Expansion& expansion : expansions.all) collect_probes(expansion, is_condition, found);
  return found;
}

std::vector<ProbingLine> ProbeFinder::find(const Source& source, bool in_toolkit) {
  const std::string_view text = source.text->bytes;
  std::vector<ProbingLine> lines;
  const WordSet& words = in_toolkit ? probing_ : probing_or_pasting_;
  for (const Condition& it : source.scan.conditions) {
    if (words.occurs_in(it.span.in(text), it.mentions)) lines.push_back(examine(text, it.span, true));
  }
  // The standard allows __has_include only in a condition, but NVRTC evaluates it anywhere.
  if (!in_toolkit && probing_.occurs_in(text)) {
    for (const Span code : code_lines(text)) {
      if (probing_.occurs_in(code.in(text))) lines.push_back(examine(text, code, false));
    }
  }
  return lines;
}

}  // namespace jitcast
