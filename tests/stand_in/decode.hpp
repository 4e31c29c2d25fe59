#pragma once

#include <map>

#include "tokens.hpp"

namespace stand_in {

struct Symbol {
  Space space = Space::Register;
  Operand value;  // The register, or the address within `space`.
  Word size = 0;
};

/// The module, a function, or a pair of braces in one.
struct Scope {
  std::map<std::string, Symbol, std::less<>> symbols;
  std::map<std::string_view, Word> labels;
  std::vector<std::pair<Word, std::string_view>> branches;  // Those whose label is still to be found.
};
using Scopes = std::vector<Scope>;

/// Takes a name and finds it, innermost scope first.
const Symbol& take_symbol(Tokens& tokens, const Scopes& scopes);

/// Takes the instruction whose first token, already taken, is `first`, and appends it to `function`.
void decode(std::string_view first, Tokens& tokens, Scopes& scopes, Function& function);

}  // namespace stand_in
