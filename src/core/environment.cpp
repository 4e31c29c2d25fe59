#include "core/environment.hpp"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace jitcast {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::filesystem::path home_folder() {
  if (const std::string home = variable("HOME"); !home.empty()) return home;
  passwd user{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  ::getpwuid_r(::geteuid(), &user, strings.data(), strings.size(), &found);
  return found != nullptr ? user.pw_dir : "/nonexistent";
}

std::filesystem::path user_folder(const char* xdg_variable, const char* in_home) {
  const std::filesystem::path named = variable(xdg_variable);
  return named.is_absolute() ? named : home_folder() / in_home;
}

}  // namespace jitcast
