#pragma once

#include <cfenv>
#include <clocale>

namespace jitcast {

/// While it lives, this thread has the default floating-point environment and the C locale.
///
/// Constants are folded with the thread's arithmetic. A host's rounding mode, or the flush-to-zero that
/// -Ofast sets, would change the code and not the fingerprint, and its traps would fire inside the compiler.
class NeutralThread {
 public:
  NeutralThread() : plain_(::newlocale(LC_ALL_MASK, "C", nullptr)), locale_(::uselocale(plain_)) {
    std::fegetenv(&arithmetic_);
    std::fesetenv(FE_DFL_ENV);
  }
  NeutralThread(const NeutralThread&) = delete;
  NeutralThread& operator=(const NeutralThread&) = delete;
  ~NeutralThread() {
    std::fesetenv(&arithmetic_);
    ::uselocale(locale_);
    ::freelocale(plain_);
  }

 private:
  locale_t plain_;
  locale_t locale_;
  std::fenv_t arithmetic_{};
};

}  // namespace jitcast
