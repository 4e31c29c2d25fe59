#pragma once

// The kernels that the launcher runs around a pass. Each takes one item in each thread.

#include "deterministic/device/journal.cuh"
#include "deterministic/device/targets.cuh"

namespace jitcast::deterministic {

/// Null unless `slot` is the marker of a sum that the host takes.
inline const Held* holder_of(const State& state, const Slot& slot) {
  if (slot.tag() != MarkerTag || (slot.value[0] & Sum) == 0) return nullptr;
  for (const Held& it : state.held) {
    if (slot.location() * 4 >= it.first && slot.location() * 4 < it.end) return &it;
  }
  return nullptr;
}

inline Word sort_key(const Claim& claim, SortKey key, Word threads_of_block) {
  if (key == SortKey::Phase) return claim.phase;
  return key == SortKey::Block ? claim.thread / threads_of_block : claim.counter;
}

extern "C" {

/// A kernel and not a copy, so that a graph keeps the value.
__global__ void jitcast_begin(Word count, State* state, State value) {
  if (thread_in_grid() < count) *state = value;
}

/// For each slot: gives the targets their values, or undoes the pass.
__global__ void jitcast_finish(Word count, const State* state) {
  if (thread_in_grid() >= count) return;
  if (state->fault != 0 && state->traps) __trap();
  const Slot& slot = state->table[thread_in_grid()];
  if (state->fault != 0 || state->pass == Pass::Counting) {
    if (slot.tag() == JournalTag) restore(slot);
  } else if (slot.tag() == MarkerTag && slot.location() < SharedLocation) {
    if (holder_of(*state, slot) == nullptr) settle(*state, slot);
  }
}

/// For each slot.
__global__ void jitcast_check_held(Word count, State* state) {
  if (thread_in_grid() >= count) return;
  const Slot& slot = state->table[thread_in_grid()];
  const Held* held = holder_of(*state, slot);
  if (held != nullptr && held->is_wide != ((slot.value[0] & Wide) != 0)) report(*state, Fault::Mistyped, 0);
}

/// For each thread of a replay: it must have made all the claims that it made when they were counted.
__global__ void jitcast_check(Word count, State* state) {
  const Word at = thread_in_grid();
  if (at < count && state->firsts[at] + state->cursors[at].ordinal != state->firsts[at + 1])
    report(*state, Fault::Dependent, 0);
}

// The plan. It lines the claims up by thread, sorts them stably one bit at a time, and adds up their amounts.

__global__ void jitcast_sum_chunks(Word count, const Word* values, Word length, Word* sums) {
  const Word chunk = thread_in_grid();
  if (chunk >= count) return;
  Word sum = 0;
  for (Word at = chunk * ScanChunk; at < min(length, (chunk + 1) * ScanChunk); ++at) sum += values[at];
  sums[chunk] = sum;
}

/// Replaces each value with the sum of those before it. `starts` is null for a single chunk.
__global__ void jitcast_scan_chunks(Word count, Word* values, Word length, const Word* starts) {
  const Word chunk = thread_in_grid();
  if (chunk >= count) return;
  Word sum = starts == nullptr ? 0 : starts[chunk];
  for (Word at = chunk * ScanChunk; at < min(length, (chunk + 1) * ScanChunk); ++at) {
    const Word value = values[at];
    values[at] = sum;
    sum += value;
  }
}

__global__ void jitcast_line_up(Word count, const State* state, unsigned* order) {
  const Word index = thread_in_grid();
  if (index >= count) return;
  Claim& claim = state->claims[index];
  if (claim.first != index) claim.counter = state->claims[claim.first].counter;
  const Word at = state->firsts[claim.thread] + claim.ordinal;
  order[at] = state->lined_up[at] = static_cast<unsigned>(index);
}

__global__ void jitcast_take_bits(Word count, const Claim* claims, const unsigned* order, SortKey key,
                                  unsigned bit, Word threads_of_block, Word* bits) {
  const Word at = thread_in_grid();
  if (at < count) bits[at] = sort_key(claims[order[at]], key, threads_of_block) >> bit & 1U;
  if (at == 0) bits[count] = 0;
}

/// `ones` is the scan of those bits.
__global__ void jitcast_split(Word count, const unsigned* order, const Word* ones, unsigned* sorted) {
  const Word at = thread_in_grid();
  if (at < count)
    sorted[ones[at + 1] == ones[at] ? at - ones[at] : count - ones[count] + ones[at]] = order[at];
}

/// `starts` gets where the claims on each counter begin.
__global__ void jitcast_take_amounts(Word count, const Claim* claims, const unsigned* order, Word* amounts,
                                     unsigned* starts) {
  const Word at = thread_in_grid();
  if (at >= count) return;
  const Claim& claim = claims[order[at]];
  amounts[at] = claim.amount;
  if (at == 0 || claims[order[at - 1]].counter != claim.counter)
    starts[claim.counter] = static_cast<unsigned>(at);
}

/// `sums` is the scan of those amounts.
__global__ void jitcast_give_offsets(Word count, Claim* claims, const unsigned* order, const Word* sums,
                                     const unsigned* starts) {
  const Word at = thread_in_grid();
  if (at >= count) return;
  Claim& claim = claims[order[at]];
  claim.offset = sums[at] - sums[starts[claim.counter]];
}

}  // extern "C"

}  // namespace jitcast::deterministic
