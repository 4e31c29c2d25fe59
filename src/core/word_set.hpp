#pragma once

// Looking for identifiers in source text, without lexing it.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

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

/// One bit for each of some words. Two sketches that share no bit share no word.
using WordSketch = std::uint64_t;

WordSketch sketch_of_words(std::string_view text);

/// Words to look for in text. It does not own them.
class WordSet {
 public:
  /// Adds each word of `text`, as it stands between the line splices.
  void insert_words_of(std::string_view text);
  bool insert(std::string_view word);
  [[nodiscard]] bool contains(std::string_view word) const;
  /// May also say yes for a word in a comment or a string.
  [[nodiscard]] bool occurs_in(std::string_view text) const;
  /// The same, and mostly at no cost, for a text whose sketch is known.
  [[nodiscard]] bool occurs_in(std::string_view text, WordSketch sketch) const {
    return (sketch & sketch_) != 0 && occurs_in(text);
  }

 private:
  std::unordered_set<std::string_view> words_;
  WordSketch sketch_ = 0;
};

}  // namespace jitcast
