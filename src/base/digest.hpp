#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "base/private.hpp"

namespace jitcast {

/// An XXH3-128 hash.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  JITCAST_PRIVATE static Digest of(std::string_view bytes);
  /// Accepts only what `hex` gives.
  static std::optional<Digest> from_hex(std::string_view digits);
  [[nodiscard]] std::string hex() const;

  // NOLINTNEXTLINE(modernize-use-nullptr): it sees a 0 in the generated comparison.
  auto operator<=>(const Digest&) const = default;
  static auto fields(auto& self) { return std::tie(self.high, self.low); }
};

using Fingerprint = Digest;

}  // namespace jitcast

template <>
struct std::hash<jitcast::Digest> {
  std::size_t operator()(const jitcast::Digest& digest) const noexcept { return digest.low; }
};
