#include "options/config_files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <filesystem>
#include <system_error>

#include "base/environment.hpp"
#include "base/file.hpp"

namespace jitcast {
namespace {

constexpr std::size_t MaxConfigBytes = std::size_t{1} << 20U;

ConfigFile named_or(const char* name, const std::filesystem::path& usual) {
  const std::filesystem::path named = variable(name);
  std::error_code failure;
  const std::filesystem::path whole = std::filesystem::absolute(named.empty() ? usual : named, failure);
  return {failure ? named : whole, named.empty() ? "" : name};
}

}  // namespace

std::vector<ConfigFile> ConfigFile::of_this_process() {
  return {named_or("JITCAST_SITE_CONFIG", "/etc/jitcast/config.toml"),
          named_or("JITCAST_CONFIG", user_folder("XDG_CONFIG_HOME", ".config") / "jitcast/config.toml")};
}

std::vector<ConfigFile> ConfigFile::read_all() {
  std::vector<ConfigFile> files = of_this_process();
  for (ConfigFile& file : files) file.read();
  return files;
}

void ConfigFile::read() try {
  struct stat status {};
  // A home that this user may not enter, as under su, is someone else's.
  const bool absent =
      ::stat(path.c_str(), &status) != 0 && (errno == ENOENT || errno == ENOTDIR || errno == EACCES);
  if (absent && named_by.empty()) return;
  text = File(path, O_RDONLY).read_all(MaxConfigBytes);
  found = true;
} catch (const std::system_error& error) {
  problem = fmt::format("cannot read the configuration file {}{}: {}", path,
                        named_by.empty() ? "" : " (named by $" + named_by + ")", error.code().message());
}

}  // namespace jitcast
