#include "base/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>
#include <utility>

namespace jitcast {
namespace {

/// Repeats a call that a signal interrupted.
template <class Call>
auto checked(std::string_view action, std::string_view path, Call call) {
  for (;;) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno != EINTR) throw_errno(action, path);
  }
}

/// Past `ulimit -f`, the kernel would not fail a write but kill the process.
void check_size_limit(std::uint64_t size, std::string_view path) {
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
    errno = EFBIG;
    throw_errno("cannot write", path);
  }
}

bool is_listed(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::vector<std::string> names = names_in(path.has_parent_path() ? path.parent_path() : ".", ignored);
  return std::find(names.begin(), names.end(), path.filename()) != names.end();
}

}  // namespace

void throw_errno(std::string_view action, std::string_view path) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(), std::string(action).append(" ").append(path));
}

File::File(std::string path, int flags)
    : path_(std::move(path)),
      descriptor_(checked((flags & O_CREAT) != 0 ? "cannot create" : "cannot open", path_,
                          [&] { return ::open(path_.c_str(), flags | O_CLOEXEC, 0666); })) {}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::string File::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes;
  std::size_t filled = 0;
  while (filled < count) {
    // In steps, so that a count far past the file's end costs no memory.
    if (filled == bytes.size()) bytes.resize(std::min(count, 2 * filled + (std::size_t{4} << 20U)));
    const ssize_t got = checked("cannot read", path_, [&] {
      return ::pread(descriptor_, &bytes[filled], bytes.size() - filled, static_cast<off_t>(offset + filled));
    });
    if (got == 0) break;
    filled += static_cast<std::size_t>(got);
  }
  bytes.resize(filled);
  return bytes;
}

std::string File::read_all(std::size_t limit) const {
  std::string bytes;
  std::size_t filled = 0;
  for (auto expected = static_cast<std::size_t>(status().st_size);;) {
    if (expected > limit || filled > limit) {
      errno = EFBIG;
      throw_errno("cannot read", path_);
    }
    if (filled == bytes.size()) bytes.resize(filled == 0 ? expected + 1 : 2 * filled + 4096);
    const ssize_t got = checked("cannot read", path_,
                                [&] { return ::read(descriptor_, &bytes[filled], bytes.size() - filled); });
    if (got == 0) break;
    filled += static_cast<std::size_t>(got);
  }
  bytes.resize(filled);
  return bytes;
}

struct stat File::status() const {
  struct stat found {};
  checked("cannot read", path_, [&] { return ::fstat(descriptor_, &found); });
  return found;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  check_size_limit(offset + bytes.size(), path_);
  for (std::size_t done = 0; done < bytes.size();) {
    done += static_cast<std::size_t>(checked("cannot write", path_, [&] {
      return ::pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    }));
  }
}

void File::write(std::string_view bytes) const {
  check_size_limit(bytes.size(), path_);
  while (!bytes.empty()) {
    const ssize_t written =
        checked("cannot write", path_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); });
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void File::sync() const {
  checked("cannot write", path_, [&] { return ::fsync(descriptor_); });
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw_errno("cannot write", path_);
}

std::string nonce() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
}

std::vector<std::string> names_in(const std::string& folder, std::error_code& failure) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
  while (stream) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr) break;
    names.emplace_back(entry->d_name);
  }
  failure = {errno, std::generic_category()};
  std::erase_if(names, [](const std::string& name) { return name == "." || name == ".."; });
  return names;
}

void sync_folder(const std::string& folder) {
  try {
    File(folder, O_RDONLY | O_DIRECTORY).sync();
  } catch (const std::system_error& error) {
    // Filesystems whose server commits each change of a folder may not offer the call.
    if (error.code().value() != EINVAL && error.code().value() != ENOTSUP) throw;
  }
}

NewFile::NewFile(std::string path, std::string temporary)
    : path_(std::move(path)),
      temporary_(std::move(temporary)),
      file_(temporary_, O_WRONLY | O_CREAT | O_EXCL) {}

NewFile::~NewFile() {
  if (!committed_) ::unlink(temporary_.c_str());
}

void NewFile::commit() {
  file_.sync();  // On a full network disk, this may be the only call that fails.
  file_.close();
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) {
    const int cause = errno;
    // NFS repeats a request whose reply was lost, and reports how the repeat went.
    if (!is_listed(path_) || is_listed(temporary_)) {
      throw std::system_error(cause, std::generic_category(), "cannot rename " + temporary_);
    }
  }
  committed_ = true;
}

bool NewFile::commit_if_first() {
  file_.sync();
  if (::link(temporary_.c_str(), path_.c_str()) == 0) return true;
  const int cause = errno;
  // The loser of a race may get any errno.
  if (cause == EEXIST || is_listed(path_)) return false;
  if (cause != EPERM && cause != ENOTSUP && cause != ENOSYS)
    throw std::system_error(cause, std::generic_category(), "cannot create " + path_);
  commit();  // This filesystem has no hard links.
  return true;
}

void write_atomically(const std::string& path, const std::string& temporary, std::string_view bytes) {
  NewFile output(path, temporary);
  output.file().write(bytes);
  output.commit();
}

void write_once(const std::string& path, std::string_view text) {
  File file(path, O_WRONLY | O_CREAT | O_EXCL);
  try {
    file.write(text);
    file.close();
  } catch (const std::system_error&) {
    ::unlink(path.c_str());
    throw;
  }
}

}  // namespace jitcast
