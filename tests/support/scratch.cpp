#include "support/scratch.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "base/file.hpp"

namespace jitcast::test {
namespace {

void set_variable(const char* name, const char* value) {
  if (value != nullptr) {
    ::setenv(name, value, 1);
  } else {
    ::unsetenv(name);
  }
}

/// No test may depend on the configuration of whoever runs it.
[[maybe_unused]] const bool Unconfigured = [] {
  for (const char* name : {"JITCAST_SITE_CONFIG", "JITCAST_CONFIG"}) set_variable(name, "/dev/null");
  return true;
}();

}  // namespace

fs::path write(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  File(path, O_WRONLY | O_CREAT | O_TRUNC).write(text);
  return path;
}

std::string read(const fs::path& path) { return File(path, O_RDONLY).read_all(); }

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code missing;
  for (const auto& entry : fs::recursive_directory_iterator(folder, missing)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

fs::path entry_in(const fs::path& archive) {
  std::vector<fs::path> files = files_in(archive);
  std::erase_if(files, [](const fs::path& it) { return it.extension() != ".h5"; });
  return files.at(0);
}

Scratch::Scratch(const fs::path& parent) : folder_(fs::canonical(parent) / ("jitcast " + nonce())) {
  fs::create_directory(folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

ScopedVariable::ScopedVariable(const char* name, const char* value) : name_(name) {
  const char* before = std::getenv(name);
  was_set_ = before != nullptr;
  if (was_set_) before_ = before;
  set_variable(name, value);
}

ScopedVariable::~ScopedVariable() { set_variable(name_.c_str(), was_set_ ? before_.c_str() : nullptr); }

}  // namespace jitcast::test
