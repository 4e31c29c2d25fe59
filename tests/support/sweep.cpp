#include "support/sweep.hpp"

#include <string>

#include "base/environment.hpp"

namespace jitcast::test {
namespace {

long seed() {
  const std::string text = variable("JITCAST_TEST_SEED");
  return text.empty() ? 1 : std::abs(std::stoi(text));
}

}  // namespace

bool sweeps_are_whole() { return !variable("JITCAST_TEST_ALL").empty(); }

Sample::Sample(long step, long turn)
    : step_(sweeps_are_whole() ? 1 : step), remainder_((seed() + turn) % step_) {}

}  // namespace jitcast::test
