#pragma once

// The hash table of a launch, and how a thread gives up.

#include "deterministic/device/layout.hpp"

namespace jitcast::deterministic {

template <class Value>
Value fresh(const Value& value) {
  return *const_cast<const volatile Value*>(&value);
}

inline Word block_in_grid() { return (Word{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
inline unsigned thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
inline unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
inline Word thread_in_grid() { return block_in_grid() * block_size() + thread_in_block(); }

inline Word location_of(const void* address) {
  if (!__isShared(address)) return reinterpret_cast<Word>(address) / 4;
  return SharedLocation | block_in_grid() << OffsetBits | __cvta_generic_to_shared(address) / 4;
}

inline void* address_of(Word location) {
  if (location < SharedLocation) return reinterpret_cast<void*>(location * 4);
  return __cvta_shared_to_generic(location % (Word{1} << OffsetBits) * 4);
}

inline void leave() { asm volatile("exit;" ::: "memory"); }

inline void report(State& state, Fault fault, unsigned place) {
  atomicCAS(&state.fault, 0, static_cast<Word>(fault) | Word{place} << 32U);
  __threadfence();
}

/// A launch that will be undone need not go on, and must not go on with wrong values.
inline void fail(State& state, Fault fault, unsigned place) {
  report(state, fault, place);
  if (state.can_undo) leave();
}

inline Word first_probe(const State& state, Word key) {
  constexpr Word Golden = 0x9e3779b97f4a7c15;
  const Word mixed = key * Golden;
  return ((mixed ^ mixed >> 32U) * Golden >> 32U) * state.slots >> 32U;
}

/// Null if there is none.
inline Slot* find(const State& state, Word location, unsigned tag) {
  const Word key = location << TagBits | tag;
  Word at = first_probe(state, key);
#pragma unroll 1
  for (Word probe = 0; probe < state.most_probes; ++probe, at = at + 1 == state.slots ? 0 : at + 1) {
    Slot& slot = state.table[at];
    const Word there = fresh(slot.key);
    if (there == key) return &slot;
    if (there == 0) break;
  }
  return nullptr;
}

inline Slot& find_or_add(State& state, Word location, unsigned tag) {
  const Word key = location << TagBits | tag;
  Word at = first_probe(state, key);
#pragma unroll 1
  for (Word probe = 0; probe < state.most_probes; ++probe, at = at + 1 == state.slots ? 0 : at + 1) {
    Slot& slot = state.table[at];
    Word there = fresh(slot.key);
    if (there == 0) there = atomicCAS(&slot.key, 0, key);
    if (there == 0 || there == key) return slot;
  }
  report(state, Fault::Full, 0);
  leave();
  return state.table[0];
}

}  // namespace jitcast::deterministic
