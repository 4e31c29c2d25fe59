#pragma once

// Options as a TOML table or the environment gives them. Each function throws an Error that gives the place.

#include <filesystem>
#include <string>
#include <vector>

#include "options/stack.hpp"
#include "options/toml_fields.hpp"

namespace jitcast {

/// `others`, and then the keys that an OptionReader takes.
std::vector<std::string_view> with_option_keys(std::vector<std::string_view> others);

/// What reading a table needs of the file around it.
struct OptionReader {
  std::filesystem::path folder;  ///< Anchors relative paths.
  std::string arch{};            ///< If not empty, replaces each architecture.
  Targets targets{};             ///< The file's own. Any other name is looked up when a request resolves.

  /// Takes in each [targets.NAME] of `document`.
  void read_targets(const toml::table& document);
  [[nodiscard]] Layer read(const toml::table& table) const { return read(table, table.get("arch")); }
  /// With `arch_node`, which may be null, in place of the table's own.
  [[nodiscard]] Layer read(const toml::table& table, const toml::node* arch_node) const;
};

/// `ftz` gives JITCAST_FTZ.
std::string variable_for(std::string_view key);
Layer options_of_environment();

}  // namespace jitcast
