#pragma once

// What a rewritten kernel calls. All have the same parameters, so that the pass writes one kind of call.

#include "deterministic/device/journal.cuh"
#include "deterministic/device/targets.cuh"

namespace jitcast::deterministic {

inline void record(State& state, Slot& marker, Claim claim) {
  const Word index = atomicAdd(&state.claim_count, 1);
  if (index >= state.most_claims) return;
  Word first = fresh(marker.value[2]);
  if (first == 0) first = atomicCAS(&marker.value[2], 0, index + 1);
  claim.first = static_cast<unsigned>(first == 0 ? index : first - 1);
  if (first == 0) claim.counter = atomicAdd(&state.counters, 1);
  // In shared memory each phase has a new marker, and so a counter of its own.
  if (claim.phase > 0 && claim.location < SharedLocation) atomicMax(&state.last_phase, claim.phase);
  state.claims[index] = claim;
  state.firsts[claim.thread] = claim.ordinal + Word{1};
}

inline Word planned_offset(State& state, const Claim& claim, unsigned place) {
  const Word at = state.firsts[claim.thread] + claim.ordinal;
  if (at < state.firsts[claim.thread + 1]) {
    const Claim& planned = state.claims[state.lined_up[at]];
    if (planned.location == claim.location && planned.amount == claim.amount && planned.phase == claim.phase)
      return planned.offset;
  }
  fail(state, Fault::Dependent, place);
  return 0;
}

/// A barrier that threads may reach from different places.
inline unsigned meet_and_count() {
  unsigned count = 0;
  asm volatile("{ .reg .pred yes; setp.eq.u32 yes, 0, 0; barrier.red.popc.u32 %0, 0, yes; }"
               : "=r"(count)::"memory");
  return count;
}

extern "C" {

Word jitcast_sum(State* state, void* target, Word bits, unsigned flags, unsigned place) {
  const Format format{(flags & Wide) != 0};
  if (bits == format.sign()) return 0;  // Adding -0 changes no number.
  const Addend addend(bits, format);
  const Word location = location_of(target);
  Slot& marker = mark(*state, location, flags | addend.special, place);
  if (bits == 0 || addend.special != 0) return 0;
  Slot& window = find_or_add(*state, location, addend.window);
  if ((fresh(marker.value[1]) >> addend.window & 1U) == 0)
    atomicOr(&marker.value[1], Word{1} << addend.window);
  for (unsigned piece = 0; piece < 3; ++piece) {
    if (addend.pieces[piece] == 0) continue;
    const Word before = atomicAdd(&window.value[piece], static_cast<Word>(addend.pieces[piece]));
    if ((before + (Word{1} << 62U)) >> 63U != 0) fail(*state, Fault::TooMany, place);
  }
  return 0;
}

Word jitcast_fold(State* state, void* target, Word value, unsigned flags, unsigned place) {
  const Format format{(flags & Wide) != 0};
  const bool is_unsigned = (flags & (UnsignedMin | UnsignedMax)) != 0;
  const bool has_sign = (value & format.sign()) != 0;
  Slot& marker = mark(*state, location_of(target), flags | (has_sign == is_unsigned ? 0 : NotAsFloat), place);
  if ((flags & Add) != 0) {
    atomicAdd(&marker.value[1], value);
  } else if ((flags & (And | Or)) != 0) {
    atomicOr(&marker.value[1], (flags & And) != 0 ? ~value : value);
  } else if ((flags & Xor) != 0) {
    atomicXor(&marker.value[1], value);
  } else {
    atomicMax(&marker.value[is_unsigned ? 2 : 1], ranked(value, flags, format));
  }
  return 0;
}

/// The counting pass hands out slots in the order of arrival, so the kernel sees values that it might have.
Word jitcast_count(State* state, void* target, Word amount, unsigned flags, unsigned place) {
  const Word location = location_of(target);
  Slot& marker = mark(*state, location, flags, place);
  Word offset = atomicAdd(&marker.value[1], amount);
  const Word thread = thread_in_grid();
  Cursor& cursor = state->cursors[thread];
  const Claim claim{location, amount, 0, thread, cursor.ordinal++, cursor.phase, 0, 0};
  if (state->pass == Pass::Counting) {
    record(*state, marker, claim);
  } else {
    offset = planned_offset(*state, claim, place);
  }
  return value_at(target, (flags & Wide) != 0) + offset;
}

/// Before a load or a store of `size` bytes.
Word jitcast_access(State* state, void* address, Word size, unsigned duties, unsigned place) {
  const bool is_global = __isGlobal(address);
  if (!is_global && !__isShared(address)) return 0;
  if ((duties & Poll) != 0 && fresh(state->fault) != 0) leave();
  const Word location = location_of(address);
#pragma unroll 1
  for (unsigned word = 0; word * 4 < size; ++word) {
    const Slot* marker = (duties & Watch) != 0 ? find(*state, location + word, MarkerTag) : nullptr;
    if (marker != nullptr && fresh(marker->value[0]) != 0)
      fail(*state, (duties & Journal) != 0 ? Fault::Written : Fault::Read, place);
    if ((duties & Journal) != 0 && is_global && state->can_undo)
      save(*state, reinterpret_cast<Word>(address) + word * 4, min(static_cast<unsigned>(size), 4U));
  }
  return 0;
}

/// After threads have exchanged values, some of which may be from a thread that has left.
Word jitcast_exchange(State* state, void*, Word, unsigned, unsigned) {
  if (state->can_undo && fresh(state->fault) != 0) leave();
  return 0;
}

/// After a barrier of the whole block.
Word jitcast_barrier(State* state, void*, Word, unsigned, unsigned) {
  jitcast_exchange(state, nullptr, 0, 0, 0);
  if (state->pass != Pass::Only) ++state->cursors[thread_in_grid()].phase;
  return 0;
}

/// The same, and targets in shared memory get their values.
Word jitcast_settle(State* state, void*, Word, unsigned, unsigned) {
  jitcast_barrier(state, nullptr, 0, 0, 0);
  // If some threads have returned, no thread can tell which lists nobody else will take.
  const bool all_are_here = meet_and_count() == block_size();
  for (unsigned list = all_are_here ? thread_in_block() : 0; list < ListsOfBlock;
       list += all_are_here ? block_size() : 1)
    settle_list(*state, state->lists[block_in_grid() * ListsOfBlock + list]);
  meet_and_count();
  return 0;
}

/// Whether to skip a printf.
Word jitcast_rehearses(State* state, void*, Word, unsigned, unsigned) {
  return state->pass == Pass::Counting;
}

}  // extern "C"

}  // namespace jitcast::deterministic
