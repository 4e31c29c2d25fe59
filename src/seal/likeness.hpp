#pragma once

// Which compiles will ask the same questions about their headers, so that one run of the preprocessor serves
// them all. Nothing rests on these guesses: a compile sees only its unit, and tells if it wanted more.

#include <string>
#include <vector>

#include "unit/unit.hpp"

namespace jitcast {

/// False if nothing in `unit` can spell an #include or a __has_include.
bool may_ask(const Unit& unit);

/// Equal for the units that have one compiler, and whose sources have the same directives.
Digest family_of(const Unit& unit);

/// Whether the user's text may evaluate a __has_include outside an #if.
bool may_probe_in_code(const Unit& unit, const Witness& witness);

/// In what a unit may differ from one of its family, and still ask the same.
struct Likeness {
  bool is_general = false;  ///< Its code, its name and its name expressions may differ,
  std::vector<std::string>
      free_macros;  ///< and so may these, which no condition or #include can see. Sorted.

  static Likeness of(const Unit& unit, const Witness& witness);
  /// Equal for the units that are alike in this way.
  [[nodiscard]] Digest key_of(const Unit& unit) const;

  static auto fields(auto& self) { return std::tie(self.is_general, self.free_macros); }
};

}  // namespace jitcast
