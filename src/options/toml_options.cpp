#include "options/toml_options.hpp"

#include <fmt/format.h>

#include <cctype>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "options/flags.hpp"
#include "options/kernel_list.hpp"

namespace jitcast {
namespace {

/// Makes one change to `layer`, and notes `place` for `key` and for any typed option that it sets.
template <class Change>
void change_at(Layer& layer, std::string_view key, const std::string& place, Change apply) {
  const TypedValues before = layer.typed;
  layer.change(apply);
  if (!layer.problem.empty()) throw Error(ErrorCode::Input, fmt::format("{}: {}", place, layer.problem));
  layer.places.try_emplace(std::string(key), place);
  for (const auto& [name, value] : layer.typed) {
    if (!before.contains(name) || before.at(name) != value) layer.places[name] = place;
  }
}

void check_complete(const Layer& layer) {
  if (!layer.open_option.empty())
    throw Error(ErrorCode::Input, fmt::format("{}: {}", layer.place_of("options"), layer.fault()));
}

std::string text_of(const toml::node& node, const TypedOption& option) {
  if (option.kind != TypedOption::Kind::Kernels || !node.is_array()) return scalar_of(node, option.name);
  std::string names;
  for (const toml::node* item : items_of(node)) names += string_of(*item, option.name) + KernelNameEnd;
  return names.empty() ? "false" : names;
}

/// At white space. Quotes keep a word together, and nothing is expanded.
std::vector<std::string> words_in(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote != 0 || std::isspace(static_cast<unsigned char>(c)) == 0) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (quote != 0) throw Error(ErrorCode::Input, "a quote is not closed");
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace

std::vector<std::string_view> with_option_keys(std::vector<std::string_view> others) {
  for (const TypedOption& option : TypedOptions) others.push_back(option.name);
  others.insert(others.end(), {"target", "defines", "include_dirs", "options"});
  return others;
}

void OptionReader::read_targets(const toml::table& document) {
  const toml::node* tables = document.get("targets");
  if (tables == nullptr) return;
  for (const auto& [name, node] : table_of(*tables, "targets")) {
    const toml::table& table = table_of(node, name.str());
    refuse_unknown_keys(table, with_option_keys({}));
    TargetPtr made = TargetData::make(name.str(), read(table));
    if (!made->options.problem.empty())
      fail_at(name.source(), fmt::format("the target \"{}\": {}", name.str(), made->options.problem));
    targets[made->name] = std::move(made);
  }
}

Layer OptionReader::read(const toml::table& table, const toml::node* arch_node) const {
  Layer layer;
  const auto each = [&](std::string_view key, auto apply) {
    const toml::node* list = table.get(key);
    if (list == nullptr) return;
    for (const toml::node* item : items_of(*list)) {
      const std::string& text = string_of(*item, key);
      change_at(layer, key, place_of(item->source()), [&] { apply(text); });
    }
  };
  for (const TypedOption& option : TypedOptions) {
    const bool is_arch = option.kind == TypedOption::Kind::Arch;
    const toml::node* node = is_arch ? arch_node : table.get(option.name);
    if (node == nullptr) continue;
    const std::string text = is_arch && !arch.empty() ? arch : text_of(*node, option);
    change_at(layer, option.name, place_of(node->source()), [&] { set_typed(layer, option.name, text); });
  }
  if (const toml::node* node = table.get("target")) {
    const std::string place = place_of(node->source());
    const std::string& name = string_of(*node, "target");
    change_at(layer, "target", place, [&] { layer.target = find_target(targets, name, place); });
  }
  each("include_dirs", [&](const std::string& dir) { layer.include_dirs.push_back(path_in(folder, dir)); });
  if (const toml::node* macros = table.get("defines")) {
    for (const auto& entry : table_of(*macros, "defines")) {
      const std::string value = macro_value_of(entry.second, entry.first.str());
      change_at(layer, "defines", place_of(entry.second.source()),
                [&] { layer.defines.push_back(checked_define(entry.first.str(), value)); });
    }
  }
  each("options", [&](const std::string& word) { apply_word(layer, word, folder); });
  check_complete(layer);
  layer.places[""] = layer.place_of("options");
  return layer;
}

std::string variable_for(std::string_view key) {
  std::string name = "JITCAST_";
  for (const char c : key) name += c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return name;
}

Layer options_of_environment() {
  Layer layer;
  const auto take = [&](std::string_view key, auto apply) {
    const std::string name = variable_for(key);
    const std::string text(trim(variable(name.c_str())));
    if (!text.empty()) change_at(layer, key, '$' + name, [&] { apply(text); });
  };
  for (const TypedOption& option : TypedOptions)
    take(option.name, [&](const std::string& text) { set_typed(layer, option.name, text); });
  take("target", [&](const std::string& name) { layer.target = TargetData::named(name, "$JITCAST_TARGET"); });
  take("options", [&](const std::string& text) {
    for (const std::string& word : words_in(text)) apply_word(layer, word, {});
  });
  check_complete(layer);
  layer.places[""] = layer.place_of("options");
  return layer;
}

}  // namespace jitcast
