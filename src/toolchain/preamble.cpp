#include "toolchain/preamble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/encoding.hpp"
#include "core/word_set.hpp"

namespace jitcast {
namespace {

constexpr std::size_t WorthwhileBytes = std::size_t{1} << 20U;
constexpr std::size_t MostOptions = 500;  // Each macro that may move costs a search of every header.
constexpr auto Nowhere = std::string_view::npos;

bool mentions(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != Nowhere; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) &&
        (end == text.size() || !is_word_character(text[end])))
      return true;
  }
  return false;
}

/// The parts that a text can bring in, at any remove.
class Reach {
 public:
  explicit Reach(const Unit& unit) : unit_(unit) {
    for (std::size_t at = 1; at < unit.parts.size(); ++at) by_spelling_[unit.parts[at].spelling] = at;
  }

  /// Each spelling that sealing wrote into `text`.
  void follow(std::string_view text) {
    for (std::size_t at = text.find(SealedPrefix); at != Nowhere; at = text.find(SealedPrefix, at + 1)) {
      const auto found = by_spelling_.find(text.substr(at, text.find('"', at) - at));
      if (found != by_spelling_.end()) add(found->second);
    }
  }

  /// Those that a macro or a __has_include can name. Any header may ask for them.
  void follow_spelled() {
    for (const auto& [spelling, at] : by_spelling_) {
      if (!spelling.starts_with(SealedPrefix)) add(at);
    }
  }

  [[nodiscard]] const std::set<std::size_t>& parts() const { return parts_; }
  [[nodiscard]] std::size_t toolkit_bytes() const { return toolkit_bytes_; }

 private:
  void add(std::size_t index) {
    if (!parts_.insert(index).second) return;
    const Part& part = unit_.parts[index];
    if (part.in_toolkit) toolkit_bytes_ += part.text->bytes.size();
    if (part.name.empty()) follow(part.text->bytes);
    for (const Edit& edit : part.edits) follow(edit.text);
  }

  const Unit& unit_;
  std::map<std::string_view, std::size_t> by_spelling_;
  std::set<std::size_t> parts_;
  std::size_t toolkit_bytes_ = 0;
};

/// Where each of the sealed includes at the top of `source` ends. Only whole-line comments may lie between.
std::vector<std::size_t> leading_includes(std::string_view source) {
  const std::string opening = fmt::format("#include \"{}", SealedPrefix);
  std::vector<std::size_t> ends;
  for (std::size_t at = 0, end = 0; at < source.size(); at = end + 1) {
    const std::size_t first = source.find_first_not_of(" \t", at);
    const bool opens_comment = first != Nowhere && source.substr(first).starts_with("/*");
    const std::size_t close = opens_comment ? source.find("*/", first + 2) : at;
    end = source.find('\n', close);
    if (end == Nowhere || source.substr(at, end - at).find_first_of("\\?") != Nowhere) break;
    const std::size_t begin = opens_comment ? close + 2 : at;
    std::string_view rest = trim(source.substr(begin, end - begin));
    const bool includes = rest.starts_with(opening);
    if (includes) rest = trim(rest.substr(rest.find('"', opening.size()) + 1));
    if (!rest.empty() && !rest.starts_with("//")) break;
    if (includes) ends.push_back(end + 1);
  }
  return ends;
}

bool includes_its_source(const Unit& unit) {
  const std::string by_name = fmt::format("include \"{}\"", unit.parts[0].spelling);
  return std::any_of(unit.parts.begin(), unit.parts.end(), [&](const Part& part) {
    const auto names_it = [&](std::string_view text) { return text.find(by_name) != Nowhere; };
    return (part.name.empty() && names_it(part.text->bytes)) ||
           std::any_of(part.edits.begin(), part.edits.end(), [&](const Edit& it) {
             return names_it(it.text) || it.text.find("__JITCAST_SEALED") != Nowhere;
           });
  });
}

/// The name of a plain -D that looks like a user's. NVRTC's built-in header, which cannot be searched, and
/// the toolkit's token pasting keep to other names. Empty for any other option.
std::string_view users_macro_in(std::string_view option) {
  const std::size_t equals = option.find('=');
  if (!option.starts_with("-D") || equals == Nowhere) return {};
  const std::string_view name = option.substr(2, equals - 2);
  const std::string_view value = option.substr(equals + 1);
  const auto is_plain = [](char c) {
    return is_word_character(c) || std::string_view(" .,:+-*()<>").find(c) != Nowhere;
  };
  if (name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != Nowhere ||
      !std::all_of(value.begin(), value.end(), is_plain))
    return {};
  for (const char* reserved : {"_", "CU", "NV", "CCCL", "LIBCU", "THRUST", "NDEBUG"}) {
    if (name.starts_with(reserved)) return {};
  }
  return name;
}

std::vector<std::string> movable_options(const Unit& unit, const Reach& reach) {
  if (unit.options.size() > MostOptions) return {};
  std::vector<std::string_view> texts;
  for (const std::size_t index : reach.parts()) {
    const Part& part = unit.parts[index];
    if (!part.in_toolkit && !part.name.empty() && can_build_names(part.text->bytes)) return {};
    texts.push_back(part.text->bytes);
  }
  if (std::any_of(unit.options.begin(), unit.options.end(), can_build_names)) return {};
  std::vector<std::string> movable;
  for (const std::string& option : unit.options) {
    const std::string_view name = users_macro_in(option);
    const auto is_in_option = [&](const std::string& it) {
      return it.size() > 2 && mentions(it.substr(2), name);
    };
    if (name.empty() || std::count_if(unit.options.begin(), unit.options.end(), is_in_option) > 1) continue;
    if (std::none_of(texts.begin(), texts.end(), [&](std::string_view text) { return mentions(text, name); }))
      movable.push_back(option);
  }
  return movable;
}

}  // namespace

std::optional<Preamble> Preamble::of(const Unit& unit) {
  const auto pre_includes = [](const std::string& it) { return it.starts_with(PreIncludeOption); };
  if (unit.size() < WorthwhileBytes || std::any_of(unit.options.begin(), unit.options.end(), pre_includes) ||
      includes_its_source(unit))
    return std::nullopt;

  // Up to the last include that brings in more of the toolkit. Those after it are cheap, and may vary.
  const std::string source = unit.parts[0].render();
  std::size_t stop = 0;
  Reach tried(unit);
  for (const std::size_t end : leading_includes(source)) {
    const std::size_t before = tried.toolkit_bytes();
    tried.follow(std::string_view(source).substr(0, end));
    if (tried.toolkit_bytes() > before) stop = end;
  }
  if (tried.toolkit_bytes() < WorthwhileBytes) return std::nullopt;
  const std::string_view includes = std::string_view(source).substr(0, stop);
  Reach reach(unit);
  reach.follow(includes);
  reach.follow_spelled();

  Preamble preamble{{}, unit};
  Encoder key;
  std::string text = fmt::format("{}#pragma nv_hdrstop\n", includes);
  for (const std::string& option : movable_options(unit, reach)) {
    const std::string_view name = users_macro_in(option);
    text += fmt::format("#define {} {}\n", name, option.substr(option.find('=') + 1));
    std::erase(preamble.unit.options, option);
    key(name);
  }
  text += fmt::format("#line {}\n{}", 1 + std::count(includes.begin(), includes.end(), '\n'),
                      source.substr(stop));
  preamble.unit.parts[0].text = make_text(std::move(text));
  preamble.unit.parts[0].edits.clear();

  key(unit.parts[0].spelling, includes, preamble.unit.options, unit.arch, unit.output, unit.compiler);
  for (const std::size_t index : reach.parts()) {
    const Part& part = unit.parts[index];
    key(part.spelling, part.text->digest, part.edits);
  }
  preamble.key = Digest::of(key.take());
  return preamble;
}

}  // namespace jitcast
