#pragma once

// Writes a resolved request as the [[kernel]] that resolves to it again.

#include <map>
#include <string>

#include "options/toml_fields.hpp"
#include "request/snapshot.hpp"

namespace jitcast {

inline constexpr const char* TextFolder = "files";

struct Transcript {
  /// Its first line is a comment that only an equal request has.
  std::string text;
  /// What was in memory, by its path from the manifest. The name is the hash of the contents.
  std::map<std::string, TextPtr> files;

  /// Throws Error if TOML cannot hold it.
  static Transcript of(const Snapshot& snapshot);
};

/// The same place with no "..", so that it outlasts the folder of the run.
std::string lasting_path(const std::string& path);

/// Throws Error if TOML cannot hold it.
std::string toml_text(const toml::table& table);

}  // namespace jitcast
