#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "seal/scan.hpp"

namespace jitcast {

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
    WordSketch mentions;
    DefinedIn place;
    bool undefine;
  };

  void close_over_mentions(WordSet& words) const;

  std::vector<Written> written_;
  std::unordered_map<std::string, std::vector<std::optional<Macro>>> meanings_;
};

}  // namespace jitcast
