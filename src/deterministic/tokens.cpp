#include "deterministic/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jitcast/error.hpp"

namespace jitcast::ptx {
namespace {

bool is_in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
         c == '%' || c == '.';
}

std::size_t word_length(std::string_view rest) {
  // In `.reg.b32` there are two directives.
  const bool is_directive = rest.front() == '.';
  std::size_t length = 1;
  while (length < rest.size()) {
    if (rest.substr(length).starts_with("::")) {
      length += 2;
    } else if (is_in_word(rest[length]) && (!is_directive || rest[length] != '.')) {
      ++length;
    } else {
      break;
    }
  }
  return length;
}

std::size_t string_length(std::string_view rest, std::size_t line) {
  for (std::size_t at = 1; at < rest.size() && rest[at] != '\n'; at += rest[at] == '\\' ? 2U : 1U) {
    if (rest[at] == '"') return at + 1;
  }
  unreadable(line, "a string does not end");
}

}  // namespace

void unreadable(std::size_t line, std::string_view why) {
  throw Error(ErrorCode::Compile,
              fmt::format("cannot be deterministic: line {} of its PTX cannot be read: {}", line, why));
}

std::vector<Token> tokens_of(std::string_view text) {
  std::vector<Token> tokens;
  std::size_t line = 1;
  for (std::size_t length = 0; !text.empty(); text.remove_prefix(length)) {
    length = 1;
    if (text.starts_with("//")) {
      length = std::min(text.find('\n'), text.size());
    } else if (text.starts_with("/*")) {
      length = text.find("*/", 2);
      if (length == std::string_view::npos) unreadable(line, "a comment does not end");
      length += 2;
    } else if (static_cast<unsigned char>(text.front()) > ' ') {
      if (text.front() == '"') length = string_length(text, line);
      if (is_in_word(text.front())) length = word_length(text);
      tokens.push_back({text.substr(0, length), line});
    }
    line += static_cast<std::size_t>(std::count(text.begin(), text.begin() + length, '\n'));
  }
  return tokens;
}

}  // namespace jitcast::ptx
