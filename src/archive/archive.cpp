#include "archive/archive.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/file.hpp"

namespace jitcast {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t FingerprintDigits = 32;

fs::path variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path user_cache_folder() {
  if (fs::path cache = variable("XDG_CACHE_HOME"); cache.is_absolute()) return cache;
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache";
  passwd user{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  ::getpwuid_r(::geteuid(), &user, strings.data(), strings.size(), &found);
  return fs::path(found != nullptr ? user.pw_dir : "/nonexistent") / ".cache";
}

fs::path subfolder_of(std::string_view hex) { return fs::path("loose") / hex.substr(0, 2); }

/// The fingerprint in "<fingerprint>.<nonce>.h5". Empty for any other name.
std::optional<Fingerprint> fingerprint_in(const std::string& name) {
  if (name.find_first_not_of("0123456789abcdef") != FingerprintDigits || name[FingerprintDigits] != '.' ||
      !name.ends_with(".h5")) {
    return std::nullopt;
  }
  const auto half = [&](std::size_t at) { return std::stoull(name.substr(at, 16), nullptr, 16); };
  return Fingerprint{half(0), half(16)};
}

/// List, don't stat: a network filesystem remembers a miss, also that of a folder, until its parent is
/// listed. So a folder that seems missing is looked for from above, as far up as `top`.
std::vector<std::string> list_folder(const fs::path& path, const fs::path& top, std::error_code& failure) {
  fs::directory_iterator entry(path, failure);
  if (failure == std::errc::no_such_file_or_directory && path != top && path.has_filename()) {
    std::error_code ignored;
    const std::vector<std::string> above = list_folder(path.parent_path(), top, ignored);
    if (std::find(above.begin(), above.end(), path.filename()) != above.end()) {
      entry = fs::directory_iterator(path, failure);
    }
  }
  std::vector<std::string> names;
  for (; !failure && entry != fs::directory_iterator(); entry.increment(failure)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

}  // namespace

Archive::Archive(const fs::path& setting) : folder_(setting.empty() ? variable("JITCAST_ARCHIVE") : setting) {
  if (folder_.empty()) {
    folder_ = user_cache_folder() / "jitcast";
    is_default_ = true;
  }
  std::error_code failure;
  if (fs::path whole = fs::absolute(folder_, failure); !failure) folder_ = std::move(whole);
  if (!folder_.has_filename()) folder_ = folder_.parent_path();
}

std::vector<std::string> Archive::names_in(const fs::path& subfolder) const {
  // The folders above the archive may be large, and after its first miss a cache makes the archive itself.
  const fs::path top = looked_above_.exchange(true) ? folder_ : folder_.root_path();
  std::error_code failure;
  std::vector<std::string> names = list_folder(folder_ / subfolder, top, failure);
  if (failure && failure != std::errc::no_such_file_or_directory) {
    throw std::system_error(failure, "cannot list " + (folder_ / subfolder).native());
  }
  return names;
}

void Archive::create_folders(const fs::path& subfolder) const {
  const fs::path path = folder_ / subfolder;
  std::error_code failure;
  if (is_default_) {
    fs::create_directories(folder_.parent_path(), failure);
    ::mkdir(folder_.c_str(), 0700);
  }
  // Each try can lose the race for one folder to another node, and then remember that folder as missing.
  constexpr int Tries = 4;
  for (int tried = 1; fs::create_directories(path, failure), failure; ++tried) {
    if (tried == Tries) throw std::system_error(failure, "cannot create " + path.native());
    list_folder(path, path.root_path(), failure);
  }
}

std::optional<Entry> Archive::find(const Fingerprint& fingerprint, Warnings& warnings) const {
  const fs::path subfolder = subfolder_of(fingerprint.hex());
  Warnings bad_copies;
  const auto unreadable = [&](const std::exception& error) {
    bad_copies.add(Trouble::Unavailable, fmt::format("the archive is unreadable: {}", error.what()));
  };
  try {
    for (const std::string& name : names_in(subfolder)) {
      if (fingerprint_in(name) != fingerprint) continue;
      const fs::path path = folder_ / subfolder / name;
      try {
        const File file(path, O_RDONLY | O_NONBLOCK);
        return decode_entry(read_entry(file), fingerprint);
      } catch (const BadFile& bad) {
        bad_copies.add(bad.trouble(), fmt::format("{} {}; it is not used", path.native(), bad.what()));
      } catch (const std::system_error& error) {
        const bool vanished = error.code().value() == ENOENT || error.code().value() == ESTALE;
        if (!vanished) unreadable(error);
      }
    }
  } catch (const std::exception& error) {
    unreadable(error);
  }
  warnings.add(bad_copies);
  return std::nullopt;
}

void Archive::publish(const ArtifactData& artifact, std::string_view inputs, Warnings& warnings) const {
  const std::string hex = artifact.fingerprint.hex();
  try {
    const std::string bytes = encode_entry(artifact, inputs);
    create_folders(subfolder_of(hex));
    // A name that has never existed: renaming over one fails its readers on network filesystems.
    const std::string stem = folder_ / subfolder_of(hex) / fmt::format("{}.{}", hex, nonce());
    write_atomically(stem + ".h5", stem + ".tmp", bytes);
  } catch (const std::exception& error) {
    warnings.add(Trouble::Unavailable, fmt::format("kernels are not being archived: {}", error.what()));
  }
}

std::vector<Fingerprint> Archive::list(std::string_view prefix, Warnings& warnings) const {
  const auto names = [&](const fs::path& subfolder) -> std::vector<std::string> {
    try {
      return names_in(subfolder);
    } catch (const std::system_error& error) {
      warnings.add(Trouble::Unavailable, fmt::format("the archive is unreadable: {}", error.what()));
      return {};
    }
  };
  std::vector<Fingerprint> found;
  for (const std::string& digits : names("loose")) {
    if (digits.size() != 2 || !digits.starts_with(prefix.substr(0, 2))) continue;
    for (const std::string& name : names(subfolder_of(digits))) {
      const auto fingerprint = fingerprint_in(name);
      if (fingerprint && name.starts_with(prefix) && name.starts_with(digits)) found.push_back(*fingerprint);
    }
  }
  std::sort(found.begin(), found.end());
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace jitcast
