#include "seal/shared_headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "seal/macros.hpp"

namespace jitcast {
namespace {

using Values = std::map<std::string, std::string>;

Values macros_of(const Piece& piece, const Unit& unit, bool as_one_source) {
  Values macros;
  for (const Define& define : piece.options.defines) macros[define.name] = define.word();
  if (as_one_source) {
    const SourcePtr source = scan(unit.parts.front().text);
    for (const Definition& it : source->scan.definitions) macros[it.name] = "its own";
  }
  return macros;
}

/// Empty if there is none.
std::string differing_macro_in(const Part& header, const Values& a, const Values& b) {
  Values odd;
  std::set_symmetric_difference(a.begin(), a.end(), b.begin(), b.end(), std::inserter(odd, odd.end()));
  for (const auto& macro : odd) {
    WordSet word;
    word.insert(macro.first);
    if (word.occurs_in(header.text->bytes)) return macro.first;
  }
  return {};
}

}  // namespace

std::string doubt_about_shared_headers(const std::vector<const Piece*>& pieces,
                                       const std::vector<LinkInput>& inputs, bool as_one_source) {
  std::vector<Values> macros(pieces.size());
  std::map<Digest, std::size_t> first_includers;
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    if (!inputs[at].unit) continue;
    const Unit& unit = *inputs[at].unit;
    macros[at] = macros_of(*pieces[at], unit, as_one_source);
    for (const Part& part : unit.parts) {
      if (&part == unit.parts.data() || part.name.empty() || part.in_toolkit) continue;
      const std::size_t first = first_includers.try_emplace(part.text->digest, at).first->second;
      if (first == at) continue;
      const std::string macro = differing_macro_in(part, macros[first], macros[at]);
      if (macro.empty()) continue;
      return fmt::format(
          "{} and {} both include {} but differ in {}, which it names; both may get the code of one. Use the "
          "macro outside the header",
          pieces[first]->label, pieces[at]->label, part.name, macro);
    }
  }
  return {};
}

}  // namespace jitcast
