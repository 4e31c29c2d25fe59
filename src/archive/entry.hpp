#pragma once

// One artifact as the bytes of a file. docs/archive-format.md specifies them.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/artifact_data.hpp"
#include "core/warning.hpp"

namespace jitcast {

inline constexpr std::uint32_t FormatVersion = 1;
inline constexpr std::size_t UserBlockSize = 512;

struct Entry {
  ArtifactData artifact;
  std::string inputs;  ///< Unit::describe
};

/// Bytes that are not an entry which this version can vouch for.
class BadEntry : public std::runtime_error {
 public:
  BadEntry(Trouble trouble, const std::string& why) : std::runtime_error(why), trouble_(trouble) {}
  [[nodiscard]] Trouble trouble() const { return trouble_; }

 private:
  Trouble trouble_;
};

/// Throws Error.
std::string encode_entry(const ArtifactData& artifact, std::string_view inputs);

/// How long the file should be, from its first UserBlockSize bytes. Throws BadEntry.
std::size_t entry_size(std::string_view user_block);

/// Checks every byte first, and never calls HDF5. Throws BadEntry.
Entry decode_entry(std::string_view bytes, const Fingerprint& expected);

}  // namespace jitcast
