#pragma once

// A serial sum that shares nothing with the product: big integers of one bit in each digit, and libc's
// rounding.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <vector>

namespace jitcast::test {

/// Of finite numbers.
template <class Real>
Real reference_sum(const std::vector<Real>& terms) {
  constexpr int Lowest = -1128;  // Of a digit that frexp gives for a double.
  std::vector<long> digits(2240);
  for (const double term : terms) {
    int exponent = 0;
    const auto whole = static_cast<unsigned long>(std::ldexp(std::frexp(std::abs(term), &exponent), 53));
    const auto first = static_cast<std::size_t>(exponent - 53 - Lowest);
    for (std::size_t bit = 0; bit < 53; ++bit)
      digits[first + bit] += static_cast<long>(whole >> bit & 1U) * (term < 0 ? -1 : 1);
  }
  const auto carry = [&](long sign) {
    long carried = 0;
    for (long& digit : digits) {
      carried += sign * digit;
      digit = carried & 1;
      carried >>= 1;
    }
    return carried;
  };
  const bool is_negative = carry(1) < 0;
  if (is_negative) carry(-1);
  std::string text = is_negative ? "-0x" : "0x";
  for (std::size_t at = digits.size(); at > 0; at -= 4)
    text += "0123456789abcdef"[digits[at - 1] * 8 + digits[at - 2] * 4 + digits[at - 3] * 2 + digits[at - 4]];
  text += "p" + std::to_string(Lowest);
  if constexpr (sizeof(Real) == sizeof(float)) {
    return std::strtof(text.c_str(), nullptr);
  } else {
    return std::strtod(text.c_str(), nullptr);
  }
}

/// Each of `targets` with the terms whose index, over their number, leaves its own.
template <class Real>
std::vector<Real> reference_sums(std::vector<Real> targets, const std::vector<Real>& terms) {
  for (std::size_t target = 0; target < targets.size(); ++target) {
    std::vector<Real> own{targets[target]};
    for (std::size_t at = target; at < terms.size(); at += targets.size()) own.push_back(terms[at]);
    targets[target] = reference_sum(own);
  }
  return targets;
}

/// Of either sign, and from 2^low to 2^high in size.
template <class Real>
std::vector<Real> random_terms(std::size_t count, unsigned seed = 1, int low = -12, int high = 12) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<Real> fraction(-1, 1);
  std::uniform_int_distribution exponent(low, high);
  std::vector<Real> terms(count);
  for (Real& term : terms) term = std::ldexp(fraction(random), exponent(random));
  return terms;
}

constexpr std::size_t TermsOfCase = 8;

/// For `reference_sums` with `cases` targets: any size, cancellation, subnormals, overflow and ties, by
/// turns.
template <class Real>
std::vector<Real> hard_terms(std::size_t cases, unsigned seed) {
  using Limits = std::numeric_limits<Real>;
  constexpr int Least = Limits::min_exponent - Limits::digits;
  constexpr int Most = Limits::max_exponent - 1;
  std::vector<Real> terms(cases * TermsOfCase);
  for (unsigned at = 0; at < cases; ++at) {
    const unsigned kind = at % 5;
    std::vector<Real> own = random_terms<Real>(TermsOfCase, seed * 10'000 + at, kind == 3 ? Most : Least,
                                               kind == 2 ? Limits::min_exponent : Most);
    if (kind == 1 || kind == 4) {
      std::sort(own.begin(), own.end(), [](Real a, Real b) { return std::abs(a) > std::abs(b); });
      own[4] = -own[0];
      own[5] = -own[1];
      own[6] = -own[2];
    }
    if (kind == 3) std::transform(own.begin(), own.end(), own.begin(), [](Real it) { return it * 2; });
    if (kind == 4) {
      own[7] = (std::nextafter(own[3], Limits::infinity()) - own[3]) / 2;
      if (at % 3 == 0) own[6] = std::nextafter(own[6], Real{0});
      if (at % 3 == 1) own[2] = 0, own[6] = Limits::denorm_min();
    }
    for (std::size_t term = 0; term < TermsOfCase; ++term) terms[term * cases + at] = own[term];
  }
  return terms;
}

}  // namespace jitcast::test
