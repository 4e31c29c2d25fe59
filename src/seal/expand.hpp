#pragma once

#include <span>
#include <string>
#include <vector>

#include "seal/lexer.hpp"
#include "seal/macros.hpp"

namespace jitcast {

struct ExpandedToken : Token {
  /// It stands in the line that was expanded, at `span`, and came from no macro's body.
  bool verbatim = false;
  /// It is made from a macro that only the compiler knows, such as __LINE__.
  bool unknown = false;
  /// The macros that it came from, which must not expand it again.
  std::vector<std::string> hidden{};
};

using Expansion = std::vector<ExpandedToken>;

struct Expansions {
  std::vector<Expansion> all;
  /// False if a bound was reached, or the line uses something that is not modelled.
  bool complete = true;
};

/// What `line` may expand to: once for each combination of its macros' meanings, within a bound.
/// With `only`, other macros stay as they are unless they lead to, or stand in, a __has_include.
Expansions expand(const std::vector<Token>& line, Macros& macros, const WordSet* only = nullptr);

/// The header that expanded `tokens` name, if any. Tokens spaced inside <> give two, with and without the
/// spaces: which of them survive is up to the compiler.
std::vector<HeaderName> header_names_in(std::span<const ExpandedToken> tokens);

}  // namespace jitcast
