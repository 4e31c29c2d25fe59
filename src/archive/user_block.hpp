#pragma once

// The first bytes of an entry or a pack, which HDF5 leaves alone. docs/archive-format.md specifies them.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/warning.hpp"

namespace jitcast {

inline constexpr std::uint32_t FormatVersion = 1;
inline constexpr std::size_t UserBlockSize = 512;

enum class FileKind : std::uint32_t { Entry, Pack };

/// Bytes that this version cannot vouch for. The message goes on from the file's name.
class BadFile : public std::runtime_error {
 public:
  BadFile(Trouble trouble, const std::string& why) : std::runtime_error(why), trouble_(trouble) {}
  static BadFile damaged(const std::string& why) { return {Trouble::Damaged, "is damaged: " + why}; }
  static BadFile newer(std::uint64_t version);

  [[nodiscard]] Trouble trouble() const { return trouble_; }

 private:
  Trouble trouble_;
};

std::string make_user_block(FileKind kind, std::string_view fields);

/// The fields of the user block that `bytes` start with. Throws BadFile.
std::string_view checked_fields(FileKind kind, std::string_view bytes);

}  // namespace jitcast
