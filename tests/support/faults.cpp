// Fortified headers would define some of these functions themselves.
#undef _FORTIFY_SOURCE

#include "support/faults.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <type_traits>

namespace jitcast::test {
namespace {

Fault fault;
std::atomic<bool> armed = false;
std::atomic<long> counted = 0;

std::string path_of(const char* path) { return path; }
std::string path_of(int descriptor) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}
std::string path_of(DIR* stream) { return path_of(::dirfd(stream)); }

template <class Subject>
bool strikes(const char* call, Subject subject) {
  thread_local bool inside = false;  // Finding the path makes file calls too.
  if (!armed || inside || (!fault.call.empty() && fault.call != call)) return false;
  const int before = errno;
  inside = true;
  const bool counts = path_of(subject).find(fault.path) != std::string::npos;
  inside = false;
  errno = before;
  if (!counts) return false;
  const long number = counted++;
  return number == fault.at || (fault.lasting && number > fault.at);
}

template <class Result, class Subject, class... Rest>
Result pass(const char* call, Subject subject, Rest... rest) {
  const int before = errno;
  const auto real = reinterpret_cast<Result (*)(Subject, Rest...)>(::dlsym(RTLD_NEXT, call));
  errno = before;
  return real(subject, rest...);
}

template <class Result, class Subject, class... Rest>
Result intercept(const char* call, const std::function<void()>& last_gasp, Subject subject, Rest... rest) {
  if (!strikes(call, subject)) return pass<Result>(call, subject, rest...);
  if (fault.kind == Fault::Kind::Kill && last_gasp) last_gasp();
  if (fault.kind == Fault::Kind::Kill || fault.kind == Fault::Kind::Stop) {
    ::kill(::getpid(), fault.kind == Fault::Kind::Kill ? SIGKILL : SIGSTOP);
    return pass<Result>(call, subject, rest...);
  }
  // A close that fails still frees the descriptor.
  if (fault.kind == Fault::Kind::FailAfterSuccess || call == std::string_view("close")) {
    pass<Result>(call, subject, rest...);
  }
  errno = fault.error;
  if constexpr (std::is_pointer_v<Result>) {
    return nullptr;
  } else {
    return -1;
  }
}

}  // namespace

ScopedFault::ScopedFault(Fault chosen) {
  fault = std::move(chosen);
  counted = 0;
  armed = true;
}

ScopedFault::~ScopedFault() { armed = false; }
long ScopedFault::calls() { return counted; }
bool ScopedFault::struck() { return counted > fault.at; }

}  // namespace jitcast::test

using jitcast::test::intercept;
using jitcast::test::pass;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" {

int open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it does not see the line above.
  const mode_t mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return intercept<int>("open", {}, path, flags, mode);
}
ssize_t write(int file, const void* bytes, size_t count) {
  return intercept<ssize_t>(
      "write", [&] { pass<ssize_t>("write", file, bytes, count / 2); }, file, bytes, count);
}
ssize_t pwrite(int file, const void* bytes, size_t count, off_t at) {
  return intercept<ssize_t>(
      "pwrite", [&] { pass<ssize_t>("pwrite", file, bytes, count / 2, at); }, file, bytes, count, at);
}
ssize_t read(int file, void* bytes, size_t count) {
  return intercept<ssize_t>("read", {}, file, bytes, count);
}
ssize_t pread(int file, void* bytes, size_t count, off_t at) {
  return intercept<ssize_t>("pread", {}, file, bytes, count, at);
}
int fsync(int file) { return intercept<int>("fsync", {}, file); }
int close(int file) { return intercept<int>("close", {}, file); }
int flock(int file, int how) noexcept { return intercept<int>("flock", {}, file, how); }
int fstat(int file, struct stat* status) noexcept { return intercept<int>("fstat", {}, file, status); }
int stat(const char* path, struct stat* status) noexcept { return intercept<int>("stat", {}, path, status); }
int lstat(const char* path, struct stat* status) noexcept {
  return intercept<int>("lstat", {}, path, status);
}
int rename(const char* from, const char* to) noexcept { return intercept<int>("rename", {}, from, to); }
int unlink(const char* path) noexcept { return intercept<int>("unlink", {}, path); }
int mkdir(const char* path, mode_t mode) noexcept { return intercept<int>("mkdir", {}, path, mode); }
DIR* opendir(const char* path) { return intercept<DIR*>("opendir", {}, path); }
dirent* readdir(DIR* stream) { return intercept<dirent*>("readdir", {}, stream); }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
