#include "core/word_set.hpp"

namespace jitcast {
namespace {

constexpr std::string_view Splice = "\\\n";

WordSketch bit_of(std::string_view word) {
  if (word.empty()) return 0;
  const auto letter = [&](std::size_t at) { return std::size_t{static_cast<unsigned char>(word[at])}; };
  return WordSketch{1} << (word.size() * 7 + letter(word.size() / 2) * 3 + letter(word.size() - 1)) % 64;
}

/// Stops at the first word for which `test` holds.
template <class Test>
bool any_word(std::string_view text, const Test& test) {
  for (std::size_t end = 0; end < text.size(); ++end) {
    const std::size_t begin = end;
    while (end < text.size() && is_word_character(text[end])) ++end;
    if (end == begin) continue;
    if (test(text.substr(begin, end - begin))) return true;
    if (text.substr(end).starts_with(Splice)) return any_word(without_splices(text.substr(begin)), test);
  }
  return false;
}

}  // namespace

std::string without_splices(std::string_view text) {
  std::string joined;
  for (std::size_t at = 0; (at = text.find(Splice)) != std::string_view::npos; text.remove_prefix(at + 2)) {
    joined += text.substr(0, at);
  }
  joined += text;
  return joined;
}

bool can_build_names(std::string_view text) {
  constexpr auto Nowhere = std::string_view::npos;
  for (std::size_t at = text.find(Splice); at != Nowhere; at = text.find(Splice, at + 1)) {
    if (at > 0 && (is_word_character(text[at - 1]) || text[at - 1] == '#')) return true;
  }
  const auto has = [&](const char* sign) { return text.find(sign) != Nowhere; };
  return has("##") || has("%:") || has("?\?") || has("\\u") || has("\\U");
}

WordSketch sketch_of_words(std::string_view text) {
  WordSketch sketch = 0;
  any_word(text, [&](std::string_view word) {
    sketch |= bit_of(word);
    return false;
  });
  return sketch;
}

void WordSet::insert_words_of(std::string_view text) {
  for (std::size_t end = 0; end < text.size(); ++end) {
    const std::size_t begin = end;
    while (end < text.size() && is_word_character(text[end])) ++end;
    if (end > begin) insert(text.substr(begin, end - begin));
  }
}

bool WordSet::insert(std::string_view word) {
  sketch_ |= bit_of(word);
  return words_.insert(word).second;
}

bool WordSet::contains(std::string_view word) const {
  return (sketch_ & bit_of(word)) != 0 && words_.contains(word);
}

bool WordSet::occurs_in(std::string_view text) const {
  return any_word(text, [&](std::string_view word) { return contains(word); });
}

}  // namespace jitcast
