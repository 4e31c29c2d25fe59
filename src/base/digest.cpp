#include "base/digest.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <charconv>

namespace jitcast {

Digest Digest::of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

std::optional<Digest> Digest::from_hex(std::string_view digits) {
  constexpr std::size_t Half = 16;
  if (digits.size() != 2 * Half || digits.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return std::nullopt;
  }
  Digest digest;
  std::from_chars(digits.data(), digits.data() + Half, digest.high, 16);
  std::from_chars(digits.data() + Half, digits.data() + 2 * Half, digest.low, 16);
  return digest;
}

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

}  // namespace jitcast
