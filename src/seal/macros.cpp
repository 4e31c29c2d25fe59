#include "seal/macros.hpp"

#include <algorithm>
#include <unordered_set>

namespace jitcast {
namespace {

Macro parse_macro(std::string_view rest) {
  Macro macro;
  std::vector<Token> tokens = tokens_of_line(rest);
  auto token = tokens.begin();
  macro.function_like = token != tokens.end() && token->text == "(" && !token->spaced;
  if (macro.function_like) {
    for (++token; token != tokens.end() && token->text != ")"; ++token) {
      if (token->kind == TokenKind::Word) macro.parameters.push_back(token->text);
      if (token->text != "." || macro.variadic) continue;
      macro.variadic = true;
      if (std::prev(token)->kind != TokenKind::Word) macro.parameters.emplace_back("__VA_ARGS__");
    }
    if (token != tokens.end()) ++token;
  }
  macro.body.assign(token, tokens.end());
  return macro;
}

}  // namespace

void Macros::add(const Source& source, DefinedIn place) {
  for (const Definition& definition : source.scan.definitions) {
    written_.push_back({definition.name, definition.rest.in(source.text->bytes), definition.mentions, place,
                        definition.undefine});
  }
  if (!meanings_.empty()) meanings_.clear();
}

const std::vector<std::optional<Macro>>& Macros::meanings(const std::string& name) {
  const auto [entry, is_new] = meanings_.try_emplace(name);
  std::vector<std::optional<Macro>>& choices = entry->second;
  if (!is_new) return choices;

  std::unordered_set<std::string_view> seen;
  bool from_the_start = false;
  bool undefined = false;
  bool object_like = false;
  for (const Written& written : written_) {
    if (written.name != name) continue;
    undefined |= written.undefine;
    from_the_start |= written.place == DefinedIn::CommandLine;
    if (written.undefine || !seen.insert(written.rest).second) continue;
    choices.emplace_back(parse_macro(written.rest));
    object_like |= !choices.back()->function_like;
  }
  // A call that is left as it stands names no header, so a function-like macro needs no such choice.
  // The exception is __has_include, which portable headers define for compilers that lack it.
  if (choices.empty() || is_probe(name) || (object_like && (undefined || !from_the_start)))
    choices.emplace_back();
  return choices;
}

void Macros::close_over_mentions(WordSet& words) const {
  for (bool grew = true; grew;) {
    grew = false;
    for (const Written& written : written_) {
      if (!written.undefine && words.occurs_in(written.rest, written.mentions))
        grew |= words.insert(written.name);
    }
  }
}

WordSet Macros::probing() const {
  WordSet words;
  words.insert("__has_include");
  words.insert("__has_include_next");
  close_over_mentions(words);
  return words;
}

WordSet Macros::probing_or_pasting(const WordSet& probing) const {
  // Following every ## is slow, and pays only if there is a feature macro for it to name.
  const auto is_feature = [&](const Written& it) {
    return it.place != DefinedIn::Toolkit && probing.contains(it.name) && !it.undefine &&
           parse_macro(it.rest).parameters.empty();
  };
  WordSet words = probing;
  if (std::none_of(written_.begin(), written_.end(), is_feature)) return words;
  for (const Written& written : written_) {
    const bool pastes = written.rest.find("##") != std::string_view::npos ||
                        written.rest.find("%:%:") != std::string_view::npos;
    if (pastes && written.place != DefinedIn::Toolkit) words.insert(written.name);
  }
  close_over_mentions(words);
  return words;
}

}  // namespace jitcast
