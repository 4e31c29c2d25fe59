#include "core/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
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
  std::string bytes(count, '\0');
  std::size_t filled = 0;
  while (filled < count) {
    const ssize_t got = checked("cannot read", path_, [&] {
      return ::pread(descriptor_, &bytes[filled], count - filled, static_cast<off_t>(offset + filled));
    });
    if (got == 0) break;
    filled += static_cast<std::size_t>(got);
  }
  bytes.resize(filled);
  return bytes;
}

std::string File::read_all(std::size_t limit) const {
  struct stat status {};
  checked("cannot read", path_, [&] { return ::fstat(descriptor_, &status); });
  std::string bytes;
  std::size_t filled = 0;
  for (auto expected = static_cast<std::size_t>(status.st_size);;) {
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

void File::write(std::string_view bytes) const {
  // Past `ulimit -f`, the kernel would not fail the call but kill the process.
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes.size() > limit.rlim_cur) {
    errno = EFBIG;
    throw_errno("cannot write", path_);
  }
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

void write_atomically(const std::string& path, const std::string& temporary, std::string_view bytes) {
  File file(temporary, O_WRONLY | O_CREAT | O_EXCL);
  try {
    file.write(bytes);
    file.sync();  // On a full network disk, this may be the only call that fails.
    file.close();
    if (::rename(temporary.c_str(), path.c_str()) != 0) throw_errno("cannot rename", temporary);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

}  // namespace jitcast
