#pragma once

// Faults in the file calls of this process. faults.cpp stands in front of libc in the programs that link it.

#include <array>
#include <cerrno>
#include <string>

namespace jitcast::test {

inline constexpr std::array FilesystemErrors{ENOSPC, EDQUOT, EIO, ESTALE, EROFS, EACCES};

struct Fault {
  enum class Kind {
    Fail,
    FailAfterSuccess,
    Kill,  ///< With SIGKILL before the call, or halfway through a write.
    Stop,  ///< With SIGSTOP before the call.
  };

  std::string path;  ///< Counts the calls on paths that contain this.
  long at = 0;       ///< Strikes the call of this number.
  Kind kind = Kind::Fail;
  int error = 0;
  bool lasting = false;  ///< Strikes all later ones too.
  std::string call{};    ///< Counts only this function, if given.
};

/// One at a time.
class ScopedFault {
 public:
  explicit ScopedFault(Fault chosen);
  ScopedFault(const ScopedFault&) = delete;
  ScopedFault& operator=(const ScopedFault&) = delete;
  ~ScopedFault();

  static long calls();
  static bool struck();
};

}  // namespace jitcast::test
