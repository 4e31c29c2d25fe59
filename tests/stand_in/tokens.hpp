#pragma once

#include "program.hpp"

namespace stand_in {

/// A cursor over PTX text. A token is a word, a number, a directive, a string or one other character.
class Tokens {
 public:
  explicit Tokens(std::string_view text);

  /// Empty at the end of the text.
  std::string_view peek() const { return token_; }
  int line() const { return line_; }
  std::string_view take();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  void skip_line();
  void skip_past(std::string_view token);

  bool at_literal() const;
  /// The bits of a number, with its sign, as a value of `type`.
  Word literal(Type type = {'u', 64});

  /// Names the line of the token last taken, and quotes it.
  [[noreturn]] void fail(std::string_view why) const;

 private:
  void skip_blanks();
  void advance();

  std::string_view text_, token_;
  std::size_t position_ = 0, taken_position_ = 0;
  int line_ = 1, taken_line_ = 1;
};

}  // namespace stand_in
