#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "archive/entry.hpp"
#include "core/warning.hpp"

namespace jitcast {

/// A folder of immutable entries that any number of processes share with no lock. Thread-safe.
///
/// Trouble with the filesystem goes to `warnings` and is never thrown.
class Archive {
 public:
  /// `setting`, or the default if that is empty. Touches no file of the archive.
  explicit Archive(const std::filesystem::path& setting);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

  /// A bad copy is reported only if there is no good one.
  std::optional<Entry> find(const Fingerprint& fingerprint, Warnings& warnings) const;
  void publish(const ArtifactData& artifact, std::string_view inputs, Warnings& warnings) const;
  /// In order, each once. `prefix` is lower-case hexadecimal.
  std::vector<Fingerprint> list(std::string_view prefix, Warnings& warnings) const;

 private:
  [[nodiscard]] std::vector<std::string> names_in(const std::filesystem::path& subfolder) const;
  void create_folders(const std::filesystem::path& subfolder) const;

  std::filesystem::path folder_;
  bool is_default_ = false;
  mutable std::atomic<bool> looked_above_ = false;
};

}  // namespace jitcast
