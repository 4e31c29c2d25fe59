#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace jitcast::test {

namespace fs = std::filesystem;

/// Makes the folders above `path` too. Returns `path`.
fs::path write(const fs::path& path, std::string_view text);
std::string read(const fs::path& path);
/// In order, at any depth. Empty if the folder is missing.
std::vector<fs::path> files_in(const fs::path& folder);
/// The first of those that is an entry or a pack.
fs::path entry_in(const fs::path& archive);

/// A temporary folder. Its name has a space, so that every test tries that.
class Scratch {
 public:
  explicit Scratch(const fs::path& parent = fs::temp_directory_path());
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  fs::path operator/(const fs::path& name) const { return folder_ / name; }
  [[nodiscard]] const fs::path& path() const { return folder_; }

 private:
  fs::path folder_;
};

/// Sets a variable, or unsets it for a null `value`, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  std::string name_;
  bool was_set_;
  std::string before_;
};

class ScopedFolder {
 public:
  explicit ScopedFolder(const fs::path& folder) { fs::current_path(folder); }
  ScopedFolder(const ScopedFolder&) = delete;
  ScopedFolder& operator=(const ScopedFolder&) = delete;
  ~ScopedFolder() { fs::current_path(before_); }

 private:
  fs::path before_ = fs::current_path();
};

}  // namespace jitcast::test
