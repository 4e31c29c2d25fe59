#pragma once

// Exact sums of floats or doubles, as integers in units of the least subnormal. For the host and the device.

#include "deterministic/device/layout.hpp"

namespace jitcast::deterministic {

// NOLINTBEGIN(modernize-avoid-c-arrays)

constexpr unsigned LimbBits = 32;
constexpr unsigned PieceBits = 28;
constexpr long long LimbMask = 0xffffffff;
constexpr unsigned MostLimbs = 69;

/// Of a double if it is wide, and else of a float.
struct Format {
  bool is_wide;

  [[nodiscard]] unsigned fraction_bits() const { return is_wide ? 52 : 23; }
  /// For the largest number, 64 bits of carries, and a sign.
  [[nodiscard]] unsigned limbs() const { return is_wide ? MostLimbs : 13; }
  [[nodiscard]] Word sign() const { return Word{1} << (is_wide ? 63U : 31U); }
  [[nodiscard]] Word infinity() const { return sign() - (Word{1} << fraction_bits()); }
};

/// A number as three pieces, of which piece k counts 2 to the power of `bit_of(window, k)`. They are small,
/// so that 2^34 of them add up in 64 bits with no carry from one to another.
struct Addend {
  unsigned special = 0;  ///< NotANumber, PlusInfinity or MinusInfinity.
  unsigned window = 0;
  long long pieces[3];

  Addend(Word bits, Format format) {
    for (long long& piece : pieces) piece = 0;  // NVRTC would load an initializer from global memory.
    const bool is_negative = (bits & format.sign()) != 0;
    const Word size = bits & (format.sign() - 1);
    if (size >= format.infinity()) {
      special = size > format.infinity() ? NotANumber : is_negative ? MinusInfinity : PlusInfinity;
      return;
    }
    const auto exponent = static_cast<unsigned>(size >> format.fraction_bits());
    const unsigned position = exponent == 0 ? 0 : exponent - 1;
    const Word digits = size - (Word{position} << format.fraction_bits());
    const unsigned shift = position % LimbBits;
    const Word mask = (Word{1} << PieceBits) - 1;
    const Word parts[3] = {digits << shift & mask, digits << shift >> PieceBits & mask,
                           digits >> (2 * PieceBits - shift)};
    window = position / LimbBits;
    for (unsigned at = 0; at < 3; ++at)
      pieces[at] = static_cast<long long>(parts[at]) * (is_negative ? -1 : 1);
  }

  static unsigned bit_of(unsigned window, unsigned piece) { return window * LimbBits + piece * PieceBits; }
};

/// Calls `add(limb, amount)` with amounts below 2^33 that come to `value` times 2 to the power of `bit`.
template <class Add>
void spread(long long value, unsigned bit, Add add) {
  const long long scale = 1LL << (bit % LimbBits);
  const long long low = (value & LimbMask) * scale;
  const long long high = (value >> LimbBits) * scale;
  add(bit / LimbBits, low & LimbMask);
  add(bit / LimbBits + 1, (low >> LimbBits) + (high & LimbMask));
  add(bit / LimbBits + 2, high >> LimbBits);
}

class Exact {
 public:
  /// Begins with the number that has these bits.
  Exact(Word bits, Format format) : format_(format) {
    for (unsigned at = 0; at < format.limbs(); ++at) limbs_[at] = 0;
    const Addend first(bits, format);
    add_special(first.special);
    for (unsigned at = 0; at < 3; ++at) add(first.pieces[at], Addend::bit_of(first.window, at));
  }

  /// Other flags are ignored.
  void add_special(unsigned flags) { special_ |= flags & (NotANumber | PlusInfinity | MinusInfinity); }
  void add_to_limb(unsigned limb, long long amount) { limbs_[limb] += amount; }
  void add(long long value, unsigned bit) {
    spread(value, bit, [&](unsigned limb, long long amount) { add_to_limb(limb, amount); });
  }

  /// The bits of the nearest number, or of the even one of two. Zero has no sign. Spends the sum.
  Word round() {
    const unsigned fraction = format_.fraction_bits();
    if (special_ == PlusInfinity) return format_.infinity();
    if (special_ == MinusInfinity) return format_.infinity() | format_.sign();
    if (special_ != 0) return format_.infinity() | Word{1} << (fraction - 1);
    const bool is_negative = carry(1) < 0;
    if (is_negative) carry(-1);
    const unsigned length = bit_length();
    Word size = bits_from(0);
    if (length > fraction + 1) {
      const unsigned dropped = length - (fraction + 1);
      const Word kept = bits_from(dropped - 1);  // And the first of those that are dropped.
      const bool goes_up = (kept & 1U) != 0 && ((kept & 2U) != 0 || has_bits_below(dropped - 1));
      size = (Word{dropped} << fraction) + (kept >> 1U) + (goes_up ? 1 : 0);
    }
    return (size < format_.infinity() ? size : format_.infinity()) | (is_negative ? format_.sign() : 0);
  }

 private:
  /// Multiplies by `sign`, and leaves 32 bits in each limb. Returns what is carried out of the last.
  long long carry(long long sign) {
    long long carried = 0;
    for (unsigned at = 0; at < format_.limbs(); ++at) {
      carried += sign * limbs_[at];
      limbs_[at] = carried & LimbMask;
      carried >>= LimbBits;
    }
    return carried;
  }

  [[nodiscard]] Word limb(unsigned at) const {
    return at < format_.limbs() ? static_cast<Word>(limbs_[at]) : 0;
  }

  [[nodiscard]] unsigned bit_length() const {
    unsigned top = format_.limbs() - 1;
    while (top > 0 && limbs_[top] == 0) --top;
    unsigned length = top * LimbBits;
    for (Word rest = limb(top); rest != 0; rest >>= 1U) ++length;
    return length;
  }

  [[nodiscard]] Word bits_from(unsigned bit) const {
    const unsigned at = bit / LimbBits;
    const unsigned shift = bit % LimbBits;
    return (limb(at) | limb(at + 1) << LimbBits) >> shift | limb(at + 2) << LimbBits << (LimbBits - shift);
  }

  [[nodiscard]] bool has_bits_below(unsigned bit) const {
    Word any = limb(bit / LimbBits) & ((Word{1} << (bit % LimbBits)) - 1);
    for (unsigned at = 0; at < bit / LimbBits; ++at) any |= limb(at);
    return any != 0;
  }

  Format format_;
  unsigned special_ = 0;
  long long limbs_[MostLimbs];
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace jitcast::deterministic
