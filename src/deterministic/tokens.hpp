#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace jitcast::ptx {

/// A word, a string with its quotes, or one other character. A word may be a directive, a number, a name, or
/// an opcode with all its modifiers.
struct Token {
  std::string_view text;
  std::size_t line = 0;
};

/// With no comments. The tokens point into `text`. Throws Error.
std::vector<Token> tokens_of(std::string_view text);

/// Throws an Error about PTX that cannot be read.
[[noreturn]] void unreadable(std::size_t line, std::string_view why);

}  // namespace jitcast::ptx
