#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "core/file.hpp"
#include "core/unit.hpp"

namespace jitcast {

/// One cache's precompiled headers. NVRTC's are valid in one process only, so each is a file with no name.
/// Thread-safe, and no compile waits for another.
///
/// Making one costs half a compile, and each use saves most of one. So a preamble's first compile is plain,
/// its second makes the header, and the rest use it. Whatever goes wrong with that, the unit is compiled
/// plainly.
class Precompiled {
 public:
  /// As jitcast::compile.
  void compile(const Unit& unit, ArtifactData& artifact);

  std::atomic<bool> is_enabled = false;
  std::atomic<std::uint64_t> uses = 0;

 private:
  enum class State { Unseen, Proven, Making, Ready, GivenUp };
  struct Entry {
    State state = State::Unseen;
    std::shared_ptr<const File> file;
  };

  Entry take_turn(const Digest& key);
  void settle(const Digest& key, State from, Entry entry);

  std::mutex mutex_;
  std::map<Digest, Entry> entries_;
  std::deque<Digest> ready_;  ///< The last to be used comes last.
};

}  // namespace jitcast
