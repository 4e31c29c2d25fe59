// Which thread runs next, and how threads wait for each other.
#include "launch.hpp"

#include <algorithm>
#include <cfenv>
#include <span>

#include "failure.hpp"
#include "thread.hpp"

namespace stand_in {
namespace {

constexpr Word ResidentThreads = 2048;

struct Block;

struct Member {
  Thread thread;
  Block* block = nullptr;
  const Instruction* waits_at = nullptr;
  Word index = 0;
  bool done = false;

  bool waits_for_warp() const { return waits_at != nullptr && waits_at->action != Action::Barrier; }
  Word input(unsigned k) const { return thread.input(*waits_at, k); }
  Word warp_mask() const { return input(waits_at->ins - 1); }
};

struct Block {
  std::vector<Member> members;
  Bytes shared;
  Word alive = 0;
  std::array<std::vector<Member*>, 16> barriers;
};

/// Keeps the caller's rounding mode, traps and flush-to-zero away from the kernel.
struct DefaultFloatingPoint {
  DefaultFloatingPoint() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
  ~DefaultFloatingPoint() { std::fesetenv(&saved); }
  std::fenv_t saved{};
};

class Scheduler {
 public:
  explicit Scheduler(Launch& launch)
      : launch_(launch),
        random_(launch.seed),
        blocks_(std::min(volume(launch.grid), ResidentThreads / volume(launch.block))) {}

  void run() {
    for (Block& block : blocks_) start(block);
    while (!runnable_.empty()) step(pick());
    for (const Block& block : blocks_) {
      for (const Member& member : block.members) {
        if (member.done) continue;
        throw Failure(CUDA_ERROR_LAUNCH_FAILED, member.thread.where() + ": deadlock: every thread waits");
      }
    }
  }

 private:
  // SplitMix64: unlike the distributions of <random>, it is the same in every standard library.
  Word pick() {
    Word z = random_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z >> 32) * runnable_.size() >> 32;
  }

  void start(Block& block) {
    block.alive = volume(launch_.block);
    block.members.resize(block.alive);
    block.shared.assign(launch_.kernel.static_shared + launch_.dynamic_shared, Poison);
    for (Word k = 0; k < block.alive; ++k) {
      Member& member = block.members[k];
      member.block = &block;
      member.index = k;
      member.done = false;
      member.thread.start(launch_, block.shared, started_, k);
      runnable_.push_back(&member);
    }
    ++started_;
  }

  void step(Word chosen) {
    Member& member = *runnable_[chosen];
    try {
      const Instruction* stop = member.thread.resume();
      if (stop == nullptr) return;
      runnable_[chosen] = runnable_.back();
      runnable_.pop_back();
      stop->action == Action::Return || stop->action == Action::Exit ? finish(member) : wait(member, *stop);
    } catch (const Failure& failure) {
      throw Failure(failure.code, member.thread.where() + ": " + failure.what());
    }
  }

  void wait(Member& member, const Instruction& instruction) {
    member.waits_at = &instruction;
    ++waiting_;
    if (member.waits_for_warp()) {
      require((member.warp_mask() >> member.index % 32 & 1) != 0, CUDA_ERROR_ILLEGAL_INSTRUCTION,
              "the thread is not in its own mask");
      return try_warp(member);
    }
    const Word id = member.input(0);
    require(id < member.block->barriers.size(), CUDA_ERROR_ILLEGAL_INSTRUCTION, "no such barrier");
    member.block->barriers[id].push_back(&member);
    try_barrier(*member.block, member.block->barriers[id]);
  }

  // Nobody waits for a thread that has ended.
  void finish(Member& member) {
    Block& block = *member.block;
    member.done = true;
    if (--block.alive == 0 && started_ < volume(launch_.grid)) return start(block);
    if (waiting_ == 0) return;
    for (auto& waiting : block.barriers) try_barrier(block, waiting);
    for (Member& other : warp_of(member)) {
      if (other.waits_for_warp()) try_warp(other);
    }
  }

  void wake(Member& member, Word result) {
    member.thread.output(*member.waits_at, result);
    member.waits_at = nullptr;
    --waiting_;
    runnable_.push_back(&member);
  }

  void try_barrier(const Block& block, std::vector<Member*>& waiting) {
    if (waiting.empty()) return;
    const Instruction& last = *waiting.back()->waits_at;
    const bool counted = last.outs == 0 && last.ins == 2;
    if (waiting.size() < (counted ? waiting.back()->input(1) : block.alive)) return;
    Word votes = 0;
    for (const Member* member : waiting) votes += member->input(1);
    for (Member* member : waiting) wake(*member, last.compute({last, votes, waiting.size()}));
    waiting.clear();
  }

  static std::span<Member> warp_of(const Member& member) {
    const std::span<Member> rest = std::span(member.block->members).subspan(member.index / 32 * 32);
    return rest.first(std::min<std::size_t>(rest.size(), 32));
  }

  void try_warp(const Member& arrival) {
    const std::span<Member> warp = warp_of(arrival);
    const Word mask = arrival.warp_mask();
    std::array<Word, 32> values{};
    values.fill(Poison * Word{0x01010101});
    Word present = 0;
    Word ballot = 0;
    for (Word lane = 0; lane < warp.size(); ++lane) {
      const Member& member = warp[lane];
      if ((mask >> lane & 1) == 0 || member.done) continue;
      if (!member.waits_for_warp() || member.warp_mask() != mask ||
          member.waits_at->compute != arrival.waits_at->compute)
        return;
      values[lane] = member.input(0);
      present |= Word{1} << lane;
      ballot |= (values[lane] & 1) << lane;
    }
    for (Word lane = 0; lane < warp.size(); ++lane) {
      if ((present >> lane & 1) == 0) continue;
      Member& member = warp[lane];
      const Instruction& i = *member.waits_at;
      if (i.action == Action::Vote) {
        wake(member, i.compute({i, ballot, present}));
      } else {
        const Word from = i.compute({i, lane, member.input(1), member.input(2)});
        wake(member, from < 32 ? values[from] | Word{1} << 32 : values[lane]);
      }
    }
  }

  Launch& launch_;
  Word random_, started_ = 0, waiting_ = 0;
  std::vector<Block> blocks_;
  std::vector<Member*> runnable_;
};

}  // namespace

void run(Launch& launch) {
  const DefaultFloatingPoint environment;
  Scheduler(launch).run();
}

}  // namespace stand_in
