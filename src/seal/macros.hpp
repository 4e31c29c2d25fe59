#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "seal/scan.hpp"

namespace jitcast {

/// Words to look for in text. It does not own them.
class WordSet {
 public:
  bool insert(std::string_view word);
  [[nodiscard]] bool contains(std::string_view word) const;
  /// May also say yes for a word in a comment or a string.
  [[nodiscard]] bool occurs_in(std::string_view text) const;

 private:
  static constexpr std::size_t Lengths = 64;
  std::unordered_set<std::string_view> words_;
  std::bitset<Lengths> lengths_;  ///< Spares most words of a long text their hash.
};

struct Macro {
  bool function_like = false;
  bool variadic = false;
  std::vector<std::string> parameters;
  std::vector<Token> body;
};

enum class DefinedIn { CommandLine, UserFile, Toolkit };

/// Every definition of every macro in a unit. The scan ignores #if, so it cannot know which one holds.
class Macros {
 public:
  /// `source` must outlive this object.
  void add(const Source& source, DefinedIn place);

  /// What `name` may mean at some point of the unit. An empty choice: it may be no macro there.
  const std::vector<std::optional<Macro>>& meanings(const std::string& name);

  /// __has_include, and the macros that mention it at any remove.
  [[nodiscard]] WordSet probing() const;
  /// `probing`, and the user's macros whose ## might build the name of one, as in HAVE(FEATURE).
  [[nodiscard]] WordSet probing_or_pasting(const WordSet& probing) const;

 private:
  struct Written {
    std::string_view name;
    std::string_view rest;
    DefinedIn place;
    bool undefine;
  };

  void close_over_mentions(WordSet& words) const;

  std::vector<Written> written_;
  std::unordered_map<std::string, std::vector<std::optional<Macro>>> meanings_;
};

}  // namespace jitcast
