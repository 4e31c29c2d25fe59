#pragma once

// The device memory of one deterministic launch, and the runtime's kernels that work on it.

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "cuda/driver.hpp"
#include "deterministic/device/layout.hpp"

namespace jitcast::cuda {

using deterministic::Word;

/// Finds a kernel of the artifact in the current context.
using FindKernel = std::function<CUfunc_st*(std::string_view symbol)>;

/// Of each array in the memory, and last of its end.
using Offsets = std::array<Word, 13>;

/// What the memory must have room for.
struct Room {
  Word slots = 0;
  Word claims = 0;
  Word blocks = 0;   ///< 0 unless a target may be in shared memory.
  Word threads = 0;  ///< 0 unless there is a counter.

  /// Past any real memory, they stop growing.
  [[nodiscard]] Offsets offsets() const;
  [[nodiscard]] Word bytes() const { return offsets().back(); }
};

/// All is in the order of the stream. Every method throws Error.
class Scratch {
 public:
  Scratch(const Room& room, CUstream_st* stream, const FindKernel& find);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { driver_.mem_free_async(base_, stream_); }

  [[nodiscard]] deterministic::State* state() const;
  /// Clears what a pass fills. `settings` lacks the arrays and their sizes.
  void begin(deterministic::State settings) const;
  /// Gives the targets their values, or undoes the pass.
  void finish(deterministic::Pass pass, bool holds_sums) const;
  /// After a counting pass that ended as `counted`, gives each claim its offset.
  void plan(const deterministic::State& counted, Word threads_of_block) const;
  /// These two wait for the stream.
  [[nodiscard]] deterministic::State read_state() const;
  [[nodiscard]] std::vector<deterministic::Slot> read_table() const;

 private:
  template <class Value>
  [[nodiscard]] Value* array(std::size_t index) const;
  template <class... Values>
  void run(std::string_view kernel, Word count, Values... values) const;
  void scan(Word* values, Word length, Word* spare) const;
  void read(void* to, std::size_t index, std::size_t bytes) const;

  const Driver& driver_ = Driver::get();
  Room room_;
  Offsets offsets_;
  CUstream_st* stream_;
  const FindKernel& find_;
  Word base_ = 0;
};

}  // namespace jitcast::cuda
