#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/digest.hpp"

namespace jitcast {

/// The keys of a FileCache that a request used, in lists that variants share.
using Consulted = std::vector<std::shared_ptr<const std::vector<std::string>>>;

/// Keys of a FileCache that are to be read again. A Bloom filter, so that the union over any number of ranks
/// has one size. A false yes, below one in a million for 2,000 keys, only makes a file be read again.
class KeySet {
 public:
  [[nodiscard]] bool empty() const { return words_.empty(); }

  void insert(const std::vector<std::string>& keys) {
    for (const std::string& key : keys) {
      for (const std::uint64_t bit : bits_of(key)) words()[bit / 64] |= std::uint64_t{1} << bit % 64;
    }
  }

  void insert(const Consulted& lists) {
    for (const auto& keys : lists) insert(*keys);
  }

  void insert(const KeySet& other) {
    if (other.empty()) return;
    const std::span<std::uint64_t> own = words();
    std::transform(own.begin(), own.end(), other.words_.begin(), own.begin(), std::bit_or<>());
  }

  [[nodiscard]] bool contains(const std::string& key) const {
    const auto bits = bits_of(key);
    const auto is_set = [&](std::uint64_t bit) { return (words_[bit / 64] >> bit % 64 & 1U) != 0; };
    return !empty() && std::all_of(bits.begin(), bits.end(), is_set);
  }

  /// For a bitwise or with other sets.
  std::span<std::uint64_t> words() {
    words_.resize(Bits / 64);
    return words_;
  }

  static auto fields(auto& self) { return std::tie(self.words_); }

 private:
  static constexpr std::uint64_t Bits = 1U << 20U;

  static std::array<std::uint64_t, 3> bits_of(const std::string& key) {
    const std::uint64_t hash = Digest::of(key).low;
    return {hash % Bits, hash / Bits % Bits, hash / Bits / Bits % Bits};
  }

  std::vector<std::uint64_t> words_;
};

}  // namespace jitcast
