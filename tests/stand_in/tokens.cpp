#include "tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>

#include "failure.hpp"

namespace stand_in {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '%';
}

std::size_t token_length(std::string_view rest) {
  if (rest.empty()) return 0;
  if (rest[0] == '"') return std::min(rest.find('"', 1), rest.size() - 1) + 1;
  if (rest[0] != '.' && !is_letter(rest[0])) return 1;
  std::size_t n = 1;
  for (; n < rest.size(); ++n) {
    const bool exponent_sign = (rest[n] == '-' || rest[n] == '+') && is_digit(rest[0]) &&
                               (rest[1] == '.' || is_digit(rest[1])) && rest[n - 1] == 'e';
    if (rest.substr(n, 2) == "::") {
      ++n;
    } else if (!is_letter(rest[n]) && !exponent_sign && (rest[n] != '.' || rest[0] == '.')) {
      break;
    }
  }
  return n;
}

template <class T, class... Base>
T number(const Tokens& tokens, std::string_view text, Base... base) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) tokens.fail("expected a number");
  return value;
}

}  // namespace

Tokens::Tokens(std::string_view text) : text_(text) { advance(); }

void Tokens::skip_blanks() {
  while (position_ < text_.size()) {
    const std::string_view rest = text_.substr(position_);
    std::size_t length = 1;
    if (rest.starts_with("//")) {
      length = std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      length = std::min(rest.find("*/", 2), rest.size() - 2) + 2;
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
      return;
    }
    line_ += static_cast<int>(std::count(rest.begin(), rest.begin() + length, '\n'));
    position_ += length;
  }
}

void Tokens::advance() {
  position_ += token_.size();
  skip_blanks();
  token_ = text_.substr(position_, token_length(text_.substr(position_)));
}

std::string_view Tokens::take() {
  if (token_.empty()) fail("the text ends too soon");
  const std::string_view taken = token_;
  taken_line_ = line_;
  taken_position_ = position_;
  advance();
  return taken;
}

bool Tokens::accept(std::string_view token) {
  if (token_ != token) return false;
  take();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (take() != token) fail(fmt::format("expected \"{}\"", token));
}

void Tokens::skip_line() {
  while (!token_.empty() && line_ == taken_line_) take();
}

void Tokens::skip_past(std::string_view token) {
  while (!accept(token)) take();
}

bool Tokens::at_literal() const { return token_ == "-" || (!token_.empty() && is_digit(token_[0])); }

Word Tokens::literal(Type type) {
  const bool negative = accept("-");
  std::string_view text = take();
  const int prefix =
      text.size() > 2 && text[0] == '0' ? std::tolower(static_cast<unsigned char>(text[1])) : 0;
  if (prefix == 'f' || prefix == 'd') {
    const unsigned bits = prefix == 'f' ? 32 : 64;
    if (bits != type.bits) fail("the literal is not as wide as the type");
    return number<Word>(*this, text.substr(2), 16) ^ (negative ? Word{1} << (bits - 1) : 0);
  }
  if (type.kind == 'f') {
    const double value = number<double>(*this, text) * (negative ? -1 : 1);
    return type.bits == 32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                           : std::bit_cast<Word>(value);
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  const Word value = prefix == 'x' || prefix == 'b'
                         ? number<Word>(*this, text.substr(2), prefix == 'x' ? 16 : 2)
                         : number<Word>(*this, text, text.starts_with('0') ? 8 : 10);
  return negative ? -value : value;
}

void Tokens::fail(std::string_view why) const {
  std::string_view quote = text_.substr(text_.rfind('\n', taken_position_) + 1);
  quote.remove_prefix(std::min(quote.find_first_not_of(" \t"), quote.size()));
  quote = quote.substr(0, std::min<std::size_t>(quote.find('\n'), 200));
  throw Failure(CUDA_ERROR_INVALID_PTX, fmt::format("line {}: {}: {}", taken_line_, why, quote));
}

}  // namespace stand_in
