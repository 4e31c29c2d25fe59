#pragma once

// A long sweep tries only a sample of its cases, unless JITCAST_TEST_ALL is set.

namespace jitcast::test {

bool sweeps_are_whole();

/// One case in each `step`, or all of them. $JITCAST_TEST_SEED chooses which. Samples with the turns 0 to
/// `step` - 1 take each case once between them.
class Sample {
 public:
  explicit Sample(long step, long turn = 0);

  [[nodiscard]] bool has(long number) const { return number % step_ == remainder_; }

 private:
  long step_;
  long remainder_;
};

}  // namespace jitcast::test
