#include "source/word_set.hpp"

namespace jitcast {
namespace {

constexpr std::string_view Splice = "\\\n";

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

std::vector<std::string_view> WordSet::insert_words_of(std::string_view text) {
  std::vector<std::string_view> added;
  for (std::size_t end = 0; end < text.size(); ++end) {
    const std::size_t begin = end;
    while (end < text.size() && is_word_character(text[end])) ++end;
    const std::string_view word = text.substr(begin, end - begin);
    if (!word.empty() && words_.insert(word).second) added.push_back(word);
  }
  return added;
}

}  // namespace jitcast
