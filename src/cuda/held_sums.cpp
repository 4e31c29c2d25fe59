#include "cuda/held_sums.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

#include "cuda/driver.hpp"

namespace jitcast::cuda {
namespace {

using namespace deterministic;

/// A limb stays below this, so that those of 2^22 ranks add up in 64 bits.
constexpr long long LimbBound = 1LL << 40;

long long& value_in(HeldArray& array, unsigned plane, std::size_t element) {
  return array.planes.try_emplace(plane, array.count).first->second[element];
}

void add_to_limb(HeldArray& array, std::size_t element, unsigned limb, long long amount) {
  for (; amount != 0; ++limb) {
    long long& value = value_in(array, limb, element) += amount;
    amount = std::llabs(value) < LimbBound ? 0 : value >> LimbBits;
    if (amount != 0) value &= LimbMask;
  }
}

void take_slot(HeldArray& array, std::size_t element, const Slot& slot) {
  if (slot.tag() < MarkerTag) {
    for (unsigned piece = 0; piece < 3; ++piece) {
      spread(static_cast<long long>(slot.value[piece]), Addend::bit_of(slot.tag(), piece),
             [&](unsigned limb, long long amount) { add_to_limb(array, element, limb, amount); });
    }
    return;
  }
  ++value_in(array, HeldArray::Touched, element);
  if ((slot.value[0] & NotANumber) != 0) ++value_in(array, HeldArray::NotNumbers, element);
  if ((slot.value[0] & PlusInfinity) != 0) ++value_in(array, HeldArray::PlusInfinities, element);
  if ((slot.value[0] & MinusInfinity) != 0) ++value_in(array, HeldArray::MinusInfinities, element);
}

Word rounded(const HeldArray& array, std::size_t element, Word old) {
  Exact sum(old, array.format);
  for (const auto& [plane, values] : array.planes) {
    if (values[element] == 0) continue;
    if (plane < HeldArray::Touched) sum.add_to_limb(plane, values[element]);
    if (plane == HeldArray::NotNumbers) sum.add_special(NotANumber);
    if (plane == HeldArray::PlusInfinities) sum.add_special(PlusInfinity);
    if (plane == HeldArray::MinusInfinities) sum.add_special(MinusInfinity);
  }
  return sum.round();
}

void apply_to(HeldArray& array, CUstream_st* stream) {
  if (array.planes.empty()) return;
  const Driver& driver = Driver::get();
  std::vector<char> bytes(array.count * array.width());
  driver.check(driver.copy_to_host_async(bytes.data(), array.address, bytes.size(), stream),
               "a held array cannot be read");
  driver.check(driver.stream_synchronize(stream), "a held array cannot be read");
  const std::vector<long long>& touched = array.planes.at(HeldArray::Touched);
  for (std::size_t element = 0; element < array.count; ++element) {
    if (touched[element] == 0) continue;
    Word bits = 0;
    std::memcpy(&bits, &bytes[element * array.width()], array.width());
    bits = rounded(array, element, bits);
    std::memcpy(&bytes[element * array.width()], &bits, array.width());
  }
  driver.check(driver.copy_to_device_async(array.address, bytes.data(), bytes.size(), stream),
               "a held array cannot be written");
  driver.check(driver.stream_synchronize(stream), "a held array cannot be written");
  array.planes.clear();
}

void add_array(HeldSums& sums, const HeldArray& array) {
  const auto refuse = [](std::string_view why) {
    throw Error(ErrorCode::Input, fmt::format("ExactSums cannot hold {}", why));
  };
  if (array.count > 0 && (array.address == 0 || array.count > (~Word{0} - array.address) / array.width()))
    refuse("an array at a null address, or one that passes the end of memory");
  if (sums.arrays.size() == MostHeld) refuse(fmt::format("more than {} arrays", MostHeld));
  for (const HeldArray& other : sums.arrays) {
    if (array.address < other.end() && other.address < array.end()) refuse("two arrays that overlap");
  }
  sums.arrays.push_back(array);
}

}  // namespace

void HeldSums::take(std::span<const Slot> table) {
  for (const Slot& slot : table) {
    const bool is_sum = slot.tag() < MarkerTag || (slot.tag() == MarkerTag && (slot.value[0] & Sum) != 0);
    const Word address = slot.location() * 4;
    for (HeldArray& array : arrays) {
      if (is_sum && address >= array.address && address < array.end())
        take_slot(array, (address - array.address) / array.width(), slot);
    }
  }
}

ExactSums::ExactSums() : held_(std::make_unique<HeldSums>()) {}
ExactSums::~ExactSums() = default;

// NOLINTBEGIN(readability-non-const-parameter): `apply` writes to them.
void ExactSums::hold(float* array, std::size_t count) {
  add_array(*held_, {reinterpret_cast<Word>(array), count, {false}});
}
void ExactSums::hold(double* array, std::size_t count) {
  add_array(*held_, {reinterpret_cast<Word>(array), count, {true}});
}
// NOLINTEND(readability-non-const-parameter)

void ExactSums::apply(CUstream_st* stream) {
  for (HeldArray& array : held_->arrays) apply_to(array, stream);
  held_->is_merged = false;
}

}  // namespace jitcast::cuda
