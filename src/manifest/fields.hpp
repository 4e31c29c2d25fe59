#pragma once

// Typed access to a TOML document. Each function throws an Error that gives the file and the line.

#include <toml++/toml.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jitcast {

[[noreturn]] void fail_at(const toml::source_region& place, std::string_view why);

/// Suggests the nearest of `known`.
void refuse_unknown_keys(const toml::table& table, std::span<const std::string_view> known);

const toml::table& table_of(const toml::node& node, std::string_view key);
const std::string& string_of(const toml::node& node, std::string_view key);
/// The items of a list, or the node alone if it is none.
std::vector<const toml::node*> items_of(const toml::node& node);
/// A string, number or boolean as the text of a macro.
std::string macro_value_of(const toml::node& node, std::string_view key);

}  // namespace jitcast
