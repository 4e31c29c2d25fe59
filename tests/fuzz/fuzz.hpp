#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "archive/user_block.hpp"
#include "base/encoding.hpp"

namespace jitcast::fuzz {

/// Each target defines this.
void try_input(std::string bytes);

inline void require(bool condition) {
  if (!condition) std::abort();
}

/// Writes the hash of `extent` at `at`, if both lie inside. No fuzzer guesses a checksum, so without this it
/// would never get past one.
inline void mend(std::string& bytes, std::uint64_t at, std::uint64_t offset, std::uint64_t size) {
  if (at > bytes.size() || bytes.size() - at < sizeof(Digest) || offset > bytes.size()) return;
  bytes.replace(at, sizeof(Digest), encode(Digest::of(bytes.substr(offset, size))));
}

inline void mend_user_block(std::string& bytes) {
  mend(bytes, UserBlockSize - sizeof(Digest), 0, UserBlockSize - sizeof(Digest));
}

}  // namespace jitcast::fuzz
