#include "toolchain/host.hpp"

#include <atomic>
#include <cstdlib>

#include "jitcast/error.hpp"

namespace jitcast {
namespace {

std::atomic<bool> is_torn_down = false;

}  // namespace

ToolRun::ToolRun() {
  if (is_torn_down)
    throw Error(ErrorCode::System, "cannot be compiled: the program is exiting, and NVRTC has ended");
  static const locale_t plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
  locale_ = ::uselocale(plain);
  std::fegetenv(&arithmetic_);
  std::fesetenv(FE_DFL_ENV);
}

ToolRun::~ToolRun() {
  std::fesetenv(&arithmetic_);
  ::uselocale(locale_);
  // After each run, because any may have added a destructor of the tool's, and the latest handler runs first.
  std::atexit([] { is_torn_down = true; });
}

}  // namespace jitcast
