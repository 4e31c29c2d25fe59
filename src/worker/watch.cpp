// NVRTC reads headers with fopen. The program defines that, so the tools' calls come here first.

#include "worker/watch.hpp"

#include <dlfcn.h>

#include <mutex>
#include <string_view>
#include <utility>

namespace jitcast::worker {
namespace {

std::mutex mutex;
std::vector<std::string> files_read;

void* open_and_note(const char* function, const char* path, const char* mode) {
  void* file =
      reinterpret_cast<void* (*)(const char*, const char*)>(::dlsym(RTLD_NEXT, function))(path, mode);
  if (file == nullptr || mode[0] != 'r') return file;
  const std::string_view name = path;
  if (name.starts_with("/proc/") || name.starts_with("/sys/") || name == "/dev/urandom") return file;
  const std::lock_guard lock(mutex);
  files_read.emplace_back(name);
  return file;
}

}  // namespace

// By their symbols, because <cstdio> may make one of these names mean the other.
[[gnu::visibility("default")]] void* watched_open(const char* path, const char* mode) __asm__("fopen");
[[gnu::visibility("default")]] void* watched_open_64(const char* path, const char* mode) __asm__("fopen64");

// NOLINTBEGIN(misc-use-internal-linkage)
void* watched_open(const char* path, const char* mode) { return open_and_note("fopen", path, mode); }
void* watched_open_64(const char* path, const char* mode) { return open_and_note("fopen64", path, mode); }
// NOLINTEND(misc-use-internal-linkage)

std::vector<std::string> take_files_read() {
  const std::lock_guard lock(mutex);
  return std::exchange(files_read, {});
}

}  // namespace jitcast::worker
