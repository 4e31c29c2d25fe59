#pragma once

namespace jitcast::test {

/// The exit status that tells ctest of a skipped test.
inline constexpr int Skipped = 77;

/// RUN_ALL_TESTS, with an exit status that is 0 only if a test ran and passed. It is 1 if a pattern of
/// --gtest_filter matches no test, and Skipped if every test was skipped. With `speaks`, each skipped test
/// gets a line that starts with "skipped:" and says why.
int run_tests(bool speaks = true);

}  // namespace jitcast::test
