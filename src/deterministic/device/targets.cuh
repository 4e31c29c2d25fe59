#pragma once

// The marker of a target: it gathers what the atomics do, and at last gives it to the target.

#include "deterministic/device/exact.hpp"
#include "deterministic/device/table.cuh"

namespace jitcast::deterministic {

inline bool commute(unsigned flags) {
  const unsigned operations = flags & Operations;
  if ((flags & Narrow) != 0 && (flags & Wide) != 0) return false;
  if ((operations & (operations - 1)) == 0) return true;
  return (flags & NotAsFloat) == 0 &&
         (operations == (SignedMax | UnsignedMin) || operations == (SignedMin | UnsignedMax));
}

/// True for the first flags that the marker gets.
inline bool add_flags(State& state, Slot& marker, unsigned flags, unsigned place) {
  if ((fresh(marker.value[0]) & flags) == flags) return false;
  const auto before = static_cast<unsigned>(atomicOr(&marker.value[0], Word{flags}));
  if (!commute(before | flags)) fail(state, Fault::Mixed, place);
  if (before != 0) return false;
  if (fresh(marker.key) >> TagBits >= SharedLocation) {
    const auto index = static_cast<unsigned>(&marker - state.table);
    const unsigned next =
        atomicExch(&state.lists[block_in_grid() * ListsOfBlock + index % ListsOfBlock], index + 1);
    atomicOr(&marker.value[0], Word{next} << 32U);
  }
  return true;
}

inline Slot& mark(State& state, Word location, unsigned flags, unsigned place) {
  Slot& marker = find_or_add(state, location, MarkerTag);
  if (add_flags(state, marker, flags, place) && (flags & Wide) != 0)
    add_flags(state, find_or_add(state, location + 1, MarkerTag), UpperHalf, place);
  return marker;
}

/// Maps the operands of a min or max, and back, so that the greatest result wins and 0 never does.
inline Word ranked(Word value, unsigned flags, Format format) {
  const Word all = format.sign() * 2 - 1;
  return value ^ ((flags & (SignedMin | SignedMax)) != 0 ? format.sign() : 0) ^
         ((flags & (SignedMin | UnsignedMin)) != 0 ? all : 0);
}

inline Word folded(Word old, const Slot& marker, unsigned flags, Format format) {
  const Word gathered = fresh(marker.value[1]);
  if ((flags & (Add | Counter)) != 0) return old + gathered;
  if ((flags & And) != 0) return old & ~gathered;
  if ((flags & Or) != 0) return old | gathered;
  if ((flags & Xor) != 0) return old ^ gathered;
  if (const unsigned one = flags & (SignedMin | SignedMax))
    old = ranked(max(ranked(old, one, format), gathered), one, format);
  if (const unsigned one = flags & (UnsignedMin | UnsignedMax))
    old = ranked(max(ranked(old, one, format), fresh(marker.value[2])), one, format);
  return old;
}

template <class Visit>
void each_window(const State& state, const Slot& marker, Visit visit) {
  const Word location = fresh(marker.key) >> TagBits;
  unsigned window = 0;
#pragma unroll 1
  for (Word rest = fresh(marker.value[1]); rest != 0; rest >>= 1U, ++window) {
    if ((rest & 1U) != 0) visit(window, *find(state, location, window));
  }
}

inline Word summed(Word old, const State& state, const Slot& marker, unsigned flags, Format format) {
  Exact sum(old, format);
  sum.add_special(flags);
  each_window(state, marker, [&](unsigned window, const Slot& slot) {
    for (unsigned piece = 0; piece < 3; ++piece)
      sum.add(static_cast<long long>(fresh(slot.value[piece])), Addend::bit_of(window, piece));
  });
  return sum.round();
}

inline Word value_at(const void* target, bool is_wide) {
  return is_wide ? fresh(*static_cast<const Word*>(target)) : fresh(*static_cast<const unsigned*>(target));
}

/// It is itself atomic, because a kernel in another stream may have the same target.
__noinline__ inline void settle(const State& state, const Slot& marker) {
  const auto flags = static_cast<unsigned>(fresh(marker.value[0]));
  if (flags == UpperHalf) return;
  const Format format{(flags & Wide) != 0};
  void* target = address_of(fresh(marker.key) >> TagBits);
  for (Word old = value_at(target, format.is_wide), seen = 0;; old = seen) {
    const Word next =
        (flags & Sum) != 0 ? summed(old, state, marker, flags, format) : folded(old, marker, flags, format);
    seen = format.is_wide ? atomicCAS_system(static_cast<Word*>(target), old, next)
                          : atomicCAS_system(static_cast<unsigned*>(target), static_cast<unsigned>(old),
                                             static_cast<unsigned>(next));
    if (seen == old) return;
  }
}

inline void clear(Slot& slot) {
  for (Word& value : slot.value) *const_cast<volatile Word*>(&value) = 0;
}

/// Settles the markers of one list, and makes them as new.
inline void settle_list(const State& state, unsigned& head) {
  for (unsigned link = fresh(head) == 0 ? 0 : atomicExch(&head, 0); link != 0;) {
    Slot& marker = state.table[link - 1];
    const Word word = fresh(marker.value[0]);
    link = static_cast<unsigned>(word >> 32U);
    settle(state, marker);
    if ((word & Sum) != 0) each_window(state, marker, [](unsigned, Slot& slot) { clear(slot); });
    clear(marker);
  }
}

}  // namespace jitcast::deterministic
