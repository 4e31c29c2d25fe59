#pragma once

// Looking for identifiers in source text, without lexing it.

#include <array>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace jitcast {

inline bool is_word_character(char c) {
  static constexpr auto Table = [] {
    std::array<bool, 256> table{};
    for (std::size_t it = 0; it < table.size(); ++it) {
      table[it] = (it >= '0' && it <= '9') || (it >= 'a' && it <= 'z') || (it >= 'A' && it <= 'Z') ||
                  it == '_' || it == '$' || it >= 0x80;
    }
    return table;
  }();
  return Table[static_cast<unsigned char>(c)];
}

std::string without_splices(std::string_view text);

/// Whether the preprocessor could make an identifier of `text` that is not written in it.
bool can_build_names(std::string_view text);

/// Words of some texts. It does not own them.
class WordSet {
 public:
  /// Adds each word of `text`, as it stands between the line splices. Returns those that are new.
  std::vector<std::string_view> insert_words_of(std::string_view text);
  [[nodiscard]] bool contains(std::string_view word) const { return words_.contains(word); }

 private:
  std::unordered_set<std::string_view> words_;
};

}  // namespace jitcast
