#include "manifest/fields.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "jitcast/error.hpp"

namespace jitcast {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (c == to[at - 1] ? 0 : 1)});
      diagonal = std::exchange(row[at], best);
    }
  }
  return row.back();
}

}  // namespace

void fail_at(const toml::source_region& place, std::string_view why) {
  throw Error(ErrorCode::Input,
              fmt::format("{}:{}: {}", place.path ? *place.path : "", place.begin.line, why));
}

void refuse_unknown_keys(const toml::table& table, std::span<const std::string_view> known) {
  for (const auto& entry : table) {
    const std::string_view key = entry.first.str();
    const auto nearest = std::min_element(known.begin(), known.end(), [&](auto a, auto b) {
      return edit_distance(key, a) < edit_distance(key, b);
    });
    if (*nearest == key) continue;
    const std::string hint = edit_distance(key, *nearest) <= 2
                                 ? fmt::format("did you mean \"{}\"?", *nearest)
                                 : fmt::format("the keys here are {}", fmt::join(known, ", "));
    fail_at(entry.first.source(), fmt::format("unknown key \"{}\"; {}", key, hint));
  }
}

const toml::table& table_of(const toml::node& node, std::string_view key) {
  if (!node.is_table()) fail_at(node.source(), fmt::format("\"{}\" must be a table", key));
  return *node.as_table();
}

const std::string& string_of(const toml::node& node, std::string_view key) {
  if (!node.is_string()) fail_at(node.source(), fmt::format("\"{}\" takes text in quotes", key));
  return node.as_string()->get();
}

std::vector<const toml::node*> items_of(const toml::node& node) {
  if (!node.is_array()) return {&node};
  std::vector<const toml::node*> items;
  for (const toml::node& item : *node.as_array()) items.push_back(&item);
  return items;
}

std::string macro_value_of(const toml::node& node, std::string_view key) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* boolean = node.as_boolean()) return boolean->get() ? "1" : "0";
  const auto* real = node.as_floating_point();
  if (real != nullptr && std::isfinite(real->get())) return literal_of(real->get());
  fail_at(node.source(), fmt::format("the macro {} must be text, a finite number, true or false", key));
}

}  // namespace jitcast
