// A libnvrtc that hands every call to the real one. It adds a line for each compile to the file that
// $JITCAST_TEST_NVRTC_LOG names: the process, and the start and end in nanoseconds. Each compile
// takes $JITCAST_TEST_NVRTC_DELAY milliseconds longer. A run of the preprocessor alone is no compile. It goes
// to $JITCAST_TEST_NVRTC_LISTINGS, and is refused if $JITCAST_TEST_NVRTC_CANNOT_LIST is set.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string_view>
#include <thread>

// NOLINTNEXTLINE(readability-identifier-naming): the name is NVRTC's.
extern "C" int nvrtcCompileProgram(void* program, int count, const char* const* options) {
  const auto now = [] { return std::chrono::steady_clock::now().time_since_epoch().count(); };
  const auto real = reinterpret_cast<decltype(&nvrtcCompileProgram)>(dlsym(RTLD_NEXT, "nvrtcCompileProgram"));
  const auto start = now();
  const bool lists = std::any_of(options, options + count, [](std::string_view it) {
    return it == "-Xcudafe=-M" || it == "-Xcudafe=-E";
  });
  constexpr int InvalidOption = 5;
  if (lists && std::getenv("JITCAST_TEST_NVRTC_CANNOT_LIST") != nullptr) return InvalidOption;
  if (const char* delay = lists ? nullptr : std::getenv("JITCAST_TEST_NVRTC_DELAY")) {
    std::this_thread::sleep_for(std::chrono::milliseconds(std::atoi(delay)));
  }
  const int status = real(program, count, options);
  if (const char* log = std::getenv(lists ? "JITCAST_TEST_NVRTC_LISTINGS" : "JITCAST_TEST_NVRTC_LOG")) {
    std::ofstream(log, std::ios::app) << getpid() << ' ' << start << ' ' << now() << '\n';
  }
  return status;
}
