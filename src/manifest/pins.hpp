#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "options/toml_fields.hpp"
#include "unit/unit.hpp"

namespace jitcast {

/// What a manifest says of the cache that warms it. Paths are absolute, and empty if it says nothing.
struct Pins {
  static constexpr std::array<std::string_view, 4> Keys{"archive", "site_archives", "toolkit", "environment"};

  std::string archive;
  std::vector<std::string> site_archives;
  std::string toolkit;
  std::optional<Environment> environment;  ///< All of the compiler's variables that are to be set.

  /// `folder` anchors relative paths. Throws an Error that gives the line.
  static Pins read(const toml::table& document, const std::filesystem::path& folder);
  [[nodiscard]] toml::table table() const;

  bool operator==(const Pins&) const = default;
};

}  // namespace jitcast
