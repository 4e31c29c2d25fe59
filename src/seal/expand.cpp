#include "seal/expand.hpp"

#include <algorithm>
#include <deque>
#include <map>

namespace jitcast {
namespace {

constexpr std::size_t MaxCombinations = 4096;
constexpr std::size_t MaxSteps = 1'000'000;
constexpr int MaxNesting = 64;

using Input = std::deque<ExpandedToken>;

struct OutOfBounds {};

bool may_be_predefined(std::string_view word) {
  return (word.starts_with("__") && word.ends_with("__")) || word.starts_with("__CUDA") ||
         word.starts_with("__NV") || word.starts_with("__cpp") || word.starts_with("CUDART_") ||
         word == "__cplusplus";
}

template <class Tokens>
bool any_unknown(const Tokens& tokens) {
  return std::any_of(tokens.begin(), tokens.end(), [](const ExpandedToken& token) { return token.unknown; });
}

std::string joined(std::span<const ExpandedToken> tokens, bool keep_spaces) {
  std::string text;
  for (const ExpandedToken& token : tokens) {
    if (keep_spaces && token.spaced && &token != tokens.data()) text += ' ';
    text += token.text;
  }
  return text;
}

ExpandedToken stringized(const Expansion& argument) {
  return {{TokenKind::Header, '"' + joined(argument, true) + '"', false, {}}, false, any_unknown(argument)};
}

void paste(ExpandedToken& left, const ExpandedToken& right) {
  left.text += right.text;
  left.kind = Lexer(left.text).next().kind;
  left.verbatim = false;
  left.unknown |= right.unknown;
  left.hidden.clear();
}

/// How many tokens the bracketed group at the front of `input` has. Zero if there is none, or it is not
/// closed.
std::size_t group_length(const Input& input) {
  if (input.empty() || input.front().text != "(") return 0;
  int depth = 0;
  for (std::size_t at = 0; at < input.size(); ++at) {
    if (input[at].text == "(") ++depth;
    if (input[at].text == ")" && --depth == 0) return at + 1;
  }
  return 0;
}

std::vector<Expansion> take_arguments(Input& input, std::size_t length, const Macro& macro) {
  std::vector<Expansion> arguments(1);
  int depth = 0;
  for (std::size_t at = 1; at + 1 < length; ++at) {
    if (input[at].text == "(") ++depth;
    if (input[at].text == ")") --depth;
    const bool in_tail = macro.variadic && arguments.size() == macro.parameters.size();
    if (input[at].text == "," && depth == 0 && !in_tail) {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(std::move(input[at]));
    }
  }
  input.erase(input.begin(), input.begin() + static_cast<std::ptrdiff_t>(length));
  arguments.resize(macro.parameters.size());
  return arguments;
}

/// Expands a line again and again, each time with the next combination of meanings.
class Expander {
 public:
  explicit Expander(Macros& macros) : macros_(macros) {}

  Expansion run(Input input, const WordSet* only, int nesting) {
    if (nesting > MaxNesting) throw OutOfBounds{};
    Expansion output;
    int probe_depth = 0;
    while (!input.empty()) {
      step(1);
      ExpandedToken token = std::move(input.front());
      input.pop_front();
      const bool wanted = only == nullptr || probe_depth > 0 || leads_to(*only, token, input);
      if (token.kind == TokenKind::Word && wanted && replace(token, input, nesting)) continue;
      if (token.text == "(" && (probe_depth > 0 || (!output.empty() && is_probe(output.back().text))))
        ++probe_depth;
      if (token.text == ")" && probe_depth > 0) --probe_depth;
      output.push_back(std::move(token));
    }
    return output;
  }

  /// Counts like an odometer whose wheels are the macros in the order that the last run met them.
  bool next_combination() {
    chosen_.clear();
    while (!wheels_.empty() && ++wheels_.back().position == wheels_.back().size) wheels_.pop_back();
    return !wheels_.empty();
  }

  [[nodiscard]] bool exact() const { return exact_; }

 private:
  struct Wheel {
    std::size_t position;
    std::size_t size;
  };

  void step(std::size_t tokens) {
    steps_ += tokens;
    if (steps_ > MaxSteps) throw OutOfBounds{};
  }

  static bool leads_to(const WordSet& words, const ExpandedToken& token, const Input& input) {
    const auto group_end = input.begin() + static_cast<std::ptrdiff_t>(group_length(input));
    return words.contains(token.text) ||
           std::any_of(input.begin(), group_end, [&](const Token& it) { return words.contains(it.text); });
  }

  /// A macro has one meaning throughout one line.
  const std::optional<Macro>& meaning(const std::string& name) {
    const auto& choices = macros_.meanings(name);
    if (choices.size() == 1) return choices.front();
    const auto [entry, is_new] = chosen_.try_emplace(name, chosen_.size());
    if (is_new && entry->second == wheels_.size()) wheels_.push_back({0, choices.size()});
    return choices[wheels_[entry->second].position];
  }

  /// Puts the expansion of `name` at the front of `input`. False if it is no macro call.
  bool replace(ExpandedToken& name, Input& input, int nesting) {
    if (std::find(name.hidden.begin(), name.hidden.end(), name.text) != name.hidden.end()) return false;
    const std::optional<Macro>& macro = meaning(name.text);
    if (!macro) {
      name.unknown |= may_be_predefined(name.text);
      return false;
    }
    std::vector<Expansion> arguments;
    if (macro->function_like) {
      const std::size_t length = group_length(input);
      if (length == 0 && !input.empty() && input.front().text == "(") exact_ = false;
      if (length == 0) return false;
      const std::vector<std::string>& closing = input[length - 1].hidden;
      std::erase_if(name.hidden,
                    [&](const auto& it) { return std::count(closing.begin(), closing.end(), it) == 0; });
      arguments = take_arguments(input, length, *macro);
    }
    Expansion body = substitute(*macro, arguments, nesting);
    name.hidden.push_back(name.text);
    for (ExpandedToken& token : body) {
      step(name.hidden.size());
      token.hidden.insert(token.hidden.end(), name.hidden.begin(), name.hidden.end());
    }
    if (!body.empty()) body.front().spaced = name.spaced;
    input.insert(input.begin(), std::make_move_iterator(body.begin()), std::make_move_iterator(body.end()));
    return true;
  }

  Expansion substitute(const Macro& macro, const std::vector<Expansion>& arguments, int nesting) {
    const std::vector<Token>& body = macro.body;
    const auto argument_at = [&](std::size_t at) -> const Expansion* {
      if (at >= body.size()) return nullptr;
      const auto found = std::find(macro.parameters.begin(), macro.parameters.end(), body[at].text);
      if (found == macro.parameters.end()) return nullptr;
      return &arguments[static_cast<std::size_t>(found - macro.parameters.begin())];
    };
    Expansion output;
    bool pasting = false;
    bool left_is_empty = true;
    for (std::size_t at = 0; at < body.size(); ++at) {
      if (body[at].text == "##") {
        pasting = true;
        continue;
      }
      // `, ## __VA_ARGS__` and __VA_OPT__ depend on the dialect.
      if (body[at].text == "__VA_OPT__" || (pasting && !left_is_empty && output.back().text == ","))
        exact_ = false;
      const bool spaced = body[at].spaced;
      Expansion piece{{body[at]}};
      if (body[at].text == "#" && argument_at(at + 1) != nullptr) {
        piece = {stringized(*argument_at(++at))};
      } else if (const Expansion* argument = argument_at(at)) {
        const bool as_written = pasting || (at + 1 < body.size() && body[at + 1].text == "##");
        piece = as_written ? *argument : run({argument->begin(), argument->end()}, nullptr, nesting + 1);
      }
      step(piece.size());
      auto rest = piece.begin();
      if (!piece.empty() && pasting && !left_is_empty) {
        paste(output.back(), *rest++);
      } else if (!piece.empty()) {
        rest->spaced = spaced && !pasting;
      }
      left_is_empty = piece.empty() && (left_is_empty || !pasting);
      pasting = false;
      output.insert(output.end(), rest, piece.end());
    }
    return output;
  }

  Macros& macros_;
  std::vector<Wheel> wheels_;
  std::map<std::string, std::size_t> chosen_;  ///< Each macro's wheel in this run.
  std::size_t steps_ = 0;
  bool exact_ = true;
};

}  // namespace

Expansions expand(const std::vector<Token>& line, Macros& macros, const WordSet* only) {
  Input input;
  for (const Token& token : line) input.push_back({token, true});
  Expansions found;
  Expander expander(macros);
  try {
    do {
      if (found.all.size() == MaxCombinations) throw OutOfBounds{};
      found.all.push_back(expander.run(input, only, 0));
    } while (expander.next_combination());
    found.complete = expander.exact();
  } catch (const OutOfBounds&) {
    found.complete = false;
  }
  return found;
}

std::vector<HeaderName> header_names_in(std::span<const ExpandedToken> tokens) {
  if (tokens.empty()) return {};
  if (tokens.front().kind == TokenKind::Header) {
    return tokens.front().text.size() > 2 ? std::vector{header_name_of(tokens.front())}
                                          : std::vector<HeaderName>{};
  }
  const auto close =
      std::find_if(tokens.begin(), tokens.end(), [](const Token& it) { return it.text == ">"; });
  if (tokens.front().text != "<" || close == tokens.end() || close == tokens.begin() + 1) return {};
  const auto inside = tokens.first(static_cast<std::size_t>(close - tokens.begin()));
  std::vector<HeaderName> names{{joined(inside, false).substr(1), true}};
  const HeaderName with_spaces{joined(inside, true).substr(1), true};
  if (with_spaces != names.front()) names.push_back(with_spaces);
  return names;
}

}  // namespace jitcast
