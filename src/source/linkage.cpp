#include "source/linkage.hpp"

#include <algorithm>
#include <vector>

#include "source/scan.hpp"

namespace jitcast {
namespace {

/// Follows the declarations at namespace scope, token by token.
class Declarations {
 public:
  void see(const std::string& token) {
    if (token == "{" && depth_ == 0 && (has("namespace") || (head_.size() == 2 && head_[0] == "extern"))) {
      is_unnamed_.push_back(head_.back() == "namespace");
      head_.clear();
    } else if (token == "{") {
      ++depth_;
    } else if (token == "}" && depth_ == 0) {
      if (!is_unnamed_.empty()) is_unnamed_.pop_back();
    } else if (token == "}" || token == ";") {
      if (token == "}") --depth_;
      if (depth_ == 0) head_.clear();
    } else if (depth_ == 0) {
      head_.push_back(token);
    }
  }

  [[nodiscard]] bool is_internal() const {
    const auto value = std::find(head_.begin(), head_.end(), "=");
    const bool is_variable =
        std::find(head_.begin(), value, "(") == value && !has("template") && !has("using");
    const bool is_constant =
        is_variable && (has("const") || has("constexpr")) && !has("inline") && !has("extern");
    return has("static") || is_constant || std::count(is_unnamed_.begin(), is_unnamed_.end(), true) > 0;
  }

 private:
  [[nodiscard]] bool has(std::string_view word) const {
    return std::count(head_.begin(), head_.end(), word) > 0;
  }

  std::vector<std::string> head_;  ///< The tokens of this declaration that are outside its braces.
  int depth_ = 0;
  std::vector<bool> is_unnamed_;  ///< For each namespace that is open.
};

}  // namespace

std::string word_in_internal_code(std::string_view text, const std::set<std::string>& words) {
  Declarations declarations;
  for (const Span line : code_lines(text)) {
    for (const Token& token : tokens_of_line(text, line.begin)) {
      if (words.contains(token.text) && declarations.is_internal()) return token.text;
      declarations.see(token.text);
    }
  }
  return {};
}

}  // namespace jitcast
