#include "cuda/scratch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace jitcast::cuda {
namespace {

using namespace deterministic;

/// A counting pass clears up to Claims, and a replay up to Firsts.
enum Array : std::size_t {
  OwnState,
  Table,
  Lists,
  Cursors,
  Firsts,
  Claims,
  LinedUp,
  Order,
  OtherOrder,
  Starts,
  Values,
  Spare
};

constexpr unsigned ServiceBlock = 256;

Word chunks_of(Word length, Word chunk) { return (length + chunk - 1) / chunk; }

}  // namespace

Offsets Room::offsets() const {
  constexpr Word Most = Word{1} << 48U;
  const Word spare = std::max(threads, claims) / (ScanChunk - 1) + ScanChunk;
  const std::array<std::pair<Word, Word>, Spare + 1> arrays{{{1, sizeof(State)},
                                                             {slots, sizeof(Slot)},
                                                             {blocks, ListsOfBlock * sizeof(unsigned)},
                                                             {threads, sizeof(Cursor)},
                                                             {threads + 1, sizeof(Word)},
                                                             {claims, sizeof(Claim)},
                                                             {claims, sizeof(unsigned)},
                                                             {claims, sizeof(unsigned)},
                                                             {claims, sizeof(unsigned)},
                                                             {claims, sizeof(unsigned)},
                                                             {claims + 1, sizeof(Word)},
                                                             {spare, sizeof(Word)}}};
  Offsets offsets{};
  for (std::size_t at = 0; at < arrays.size(); ++at) {
    const Word size = std::min(arrays[at].first, Most) * arrays[at].second;
    offsets[at + 1] = offsets[at] + chunks_of(size, sizeof(Slot)) * sizeof(Slot);
  }
  return offsets;
}

Scratch::Scratch(const Room& room, CUstream_st* stream, const FindKernel& find)
    : room_(room), offsets_(room.offsets()), stream_(stream), find_(find) {
  const Driver::Status status = driver_.mem_alloc_async(&base_, offsets_.back(), stream);
  if (status != 0)
    driver_.check(status, fmt::format("there is no room for {} bytes of scratch memory", offsets_.back()));
}

template <class Value>
Value* Scratch::array(std::size_t index) const {
  return std::bit_cast<Value*>(base_ + offsets_[index]);
}

template <class... Values>
void Scratch::run(std::string_view kernel, Word count, Values... values) const {
  if (count == 0) return;
  std::array<void*, sizeof...(Values) + 1> arguments{&count, static_cast<void*>(&values)...};
  const auto block = static_cast<unsigned>(std::min<Word>(count, ServiceBlock));
  driver_.check(driver_.launch_kernel(find_(kernel), static_cast<unsigned>(chunks_of(count, block)), 1, 1,
                                      block, 1, 1, 0, stream_, arguments.data(), nullptr),
                "a kernel of the deterministic runtime failed");
}

State* Scratch::state() const { return array<State>(OwnState); }

void Scratch::begin(State settings) const {
  settings.table = array<Slot>(Table);
  settings.slots = room_.slots;
  settings.lists = array<unsigned>(Lists);
  settings.cursors = array<Cursor>(Cursors);
  settings.firsts = array<Word>(Firsts);
  settings.claims = array<Claim>(Claims);
  settings.lined_up = array<unsigned>(LinedUp);
  settings.most_claims = room_.claims;
  driver_.check(
      driver_.memset_async(base_, 0, offsets_[settings.pass == Pass::Counting ? Claims : Firsts], stream_),
      "the scratch memory cannot be cleared");
  run("jitcast_begin", 1, state(), settings);
}

void Scratch::finish(Pass pass, bool holds_sums) const {
  if (holds_sums) run("jitcast_check_held", room_.slots, state());
  if (pass == Pass::Replay) run("jitcast_check", room_.threads, state());
  run("jitcast_finish", room_.slots, state());
}

void Scratch::scan(Word* values, Word length, Word* spare) const {
  const Word chunks = chunks_of(length, ScanChunk);
  if (chunks > 1) {
    run("jitcast_sum_chunks", chunks, values, length, spare);
    scan(spare, chunks, spare + chunks);
  }
  run("jitcast_scan_chunks", chunks, values, length, chunks > 1 ? spare : nullptr);
}

void Scratch::plan(const State& counted, Word threads_of_block) const {
  const Word count = counted.claim_count;
  if (count == 0) return;
  auto* order = array<unsigned>(Order);
  auto* other = array<unsigned>(OtherOrder);
  auto* values = array<Word>(Values);
  auto* spare = array<Word>(Spare);
  scan(counted.firsts, room_.threads + 1, spare);
  run("jitcast_line_up", count, state(), order);
  const auto sort = [&](SortKey key, Word greatest) {
    for (unsigned bit = 0; greatest >> bit != 0; ++bit) {
      run("jitcast_take_bits", count, counted.claims, order, key, bit, threads_of_block, values);
      scan(values, count + 1, spare);
      run("jitcast_split", count, order, values, other);
      std::swap(order, other);
    }
  };
  // What a block claims before a barrier must come before what it claims after.
  if (counted.last_phase > 0) {
    sort(SortKey::Phase, counted.last_phase);
    sort(SortKey::Block, room_.threads / threads_of_block - 1);
  }
  sort(SortKey::Counter, counted.counters - 1);
  run("jitcast_take_amounts", count, counted.claims, order, values, array<unsigned>(Starts));
  scan(values, count, spare);
  run("jitcast_give_offsets", count, counted.claims, order, values, array<unsigned>(Starts));
}

void Scratch::read(void* to, std::size_t index, std::size_t bytes) const {
  driver_.check(driver_.copy_to_host_async(to, base_ + offsets_[index], bytes, stream_), "the kernel failed");
  driver_.check(driver_.stream_synchronize(stream_), "the kernel failed");
}

State Scratch::read_state() const {
  State copy{};
  read(&copy, OwnState, sizeof copy);
  return copy;
}

std::vector<Slot> Scratch::read_table() const {
  std::vector<Slot> table(room_.slots);
  read(table.data(), Table, table.size() * sizeof(Slot));
  return table;
}

}  // namespace jitcast::cuda
