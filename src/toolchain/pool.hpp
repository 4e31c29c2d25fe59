#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "base/digest.hpp"
#include "toolchain/nvidia/precompiled.hpp"
#include "toolchain/runner.hpp"
#include "toolchain/worker.hpp"

namespace jitcast {

/// The workers of one cache, started as they are needed. Thread-safe.
///
/// A tool may keep state from one run to the next: NVRTC keeps --restrict. So a worker serves one key, which
/// covers the tool and all of its options but the macros.
class Pool {
 public:
  /// `header` is that worker's, and null if the runs are in the host.
  using Work = std::function<void(const Runner& run, PrecompiledHeader* header)>;

  /// Calls `work` with a worker to itself; and again if that worker turns out to have ended while it was
  /// idle.
  void lend(const Digest& key, const Environment& environment, Timer& timer, const Replier& replier,
            const Work& work);

 private:
  struct Member {
    Member(const Digest& its_key, const Environment& environment) : key(its_key), worker(environment) {}

    Digest key;
    Worker worker;
    PrecompiledHeader header;
  };

  std::unique_ptr<Member> take_idle(const Digest& key);
  void employ(std::unique_ptr<Member> member, Timer& timer, const Replier& replier, const Work& work);

  std::mutex mutex_;
  std::deque<std::unique_ptr<Member>> idle_;  ///< The last to be used comes last.
};

}  // namespace jitcast
