#pragma once

#include <set>
#include <string>
#include <string_view>

namespace jitcast {

/// One of `words` that `text` uses in a declaration with internal linkage, or nothing. It goes by the look of
/// the text: `static`, a constant variable, or a namespace with no name. Macros are not expanded.
std::string word_in_internal_code(std::string_view text, const std::set<std::string>& words);

}  // namespace jitcast
