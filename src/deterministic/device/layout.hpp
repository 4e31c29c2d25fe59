#pragma once

// What the pass, the launcher and the device runtime agree on. NVRTC compiles it too, with no standard
// library. docs/architecture.md explains the scheme.

namespace jitcast::deterministic {

// NOLINTBEGIN(modernize-avoid-c-arrays)

using Word = unsigned long long;

/// What is done to a target. Its marker gathers these.
enum Flag : unsigned {
  Sum = 1U << 0U,
  Counter = 1U << 1U,
  Add = 1U << 2U,
  And = 1U << 3U,
  Or = 1U << 4U,
  Xor = 1U << 5U,
  SignedMin = 1U << 6U,
  SignedMax = 1U << 7U,
  UnsignedMin = 1U << 8U,
  UnsignedMax = 1U << 9U,
  UpperHalf = 1U << 10U,  ///< Of a wide target.
  Operations = (1U << 11U) - 1,
  Narrow = 1U << 11U,
  Wide = 1U << 12U,
  NotAsFloat = 1U << 13U,  ///< A min or max has an operand that the one for floating point would not give it.
  NotANumber = 1U << 14U,
  PlusInfinity = 1U << 15U,
  MinusInfinity = 1U << 16U,
};

/// What the runtime does for a load or a store.
enum Duty : unsigned {
  Watch = 1,    ///< It must not touch a target.
  Journal = 2,  ///< It writes, and may have to be undone.
  Poll = 4,     ///< It may wait for a thread that has left.
};

enum class Pass : unsigned { Only, Counting, Replay };

enum class Fault : unsigned { None, Full, Read, Written, Mixed, TooMany, Dependent, Mistyped };

/// A location is a global address over 4, or this bit, a block, and an offset in its shared memory over 4.
constexpr Word SharedLocation = Word{1} << 56U;
constexpr unsigned OffsetBits = 28;
constexpr Word MostBlocksWithShared = Word{1} << 28U;

/// A key is a location and a tag. Those below MarkerTag are the windows of a sum.
constexpr unsigned TagBits = 7;
constexpr unsigned MarkerTag = 64;
constexpr unsigned JournalTag = 65;

/// Of the hash table. A key of 0 means empty.
///
/// A marker has its flags and, above them, the next pending marker of its block. Then come a bit for each
/// window of a sum; or the total and the first claim of a counter; or a fold, which is 0 before any operand.
/// A window has the three pieces of `Addend`. A journal has 16 bits for each of 8 bytes: 256 + the old value.
struct Slot {
  Word key;
  Word value[3];

  [[nodiscard]] Word location() const { return key >> TagBits; }
  [[nodiscard]] unsigned tag() const { return static_cast<unsigned>(key & ((1U << TagBits) - 1)); }
};

/// One use of a counter by one thread.
struct Claim {
  Word location;
  Word amount;
  Word offset;  ///< The sum of the amounts that the plan puts before it.
  Word thread;
  unsigned ordinal;  ///< Among its thread's.
  unsigned phase;    ///< The barriers before it.
  unsigned first;    ///< Some one claim on the same counter,
  unsigned counter;  ///< which numbers it.
};

/// What the plan sorts claims by, from the least to the most significant.
enum class SortKey : unsigned { Phase, Block, Counter };

/// How far a thread has come.
struct Cursor {
  unsigned ordinal;
  unsigned phase;
};

constexpr unsigned ListsOfBlock = 32;
constexpr unsigned ScanChunk = 64;
constexpr unsigned MostHeld = 8;

/// Addresses whose sums the host takes.
struct Held {
  Word first;
  Word end;
  bool is_wide;
};

/// The hidden last parameter of a rewritten kernel points to one.
struct State {
  Slot* table;
  Word slots;
  Word most_probes;
  unsigned* lists;  ///< For each block, the heads of its lists of pending markers in shared memory.
  Cursor* cursors;  ///< For each thread.
  Word* firsts;     ///< For each thread, and one more: its claims, and after the plan those of all before it.
  Claim* claims;
  unsigned* lined_up;  ///< The indices of the claims, by thread and ordinal.
  Word most_claims;
  Held held[MostHeld];
  Pass pass;
  bool can_undo;
  bool traps;  ///< Nobody will read `fault`.

  Word claim_count;  ///< May pass `most_claims`.
  unsigned counters;
  unsigned last_phase;
  Word fault;  ///< The first, and above it its place.
};

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace jitcast::deterministic
