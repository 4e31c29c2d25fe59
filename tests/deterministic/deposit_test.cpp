#include "cuda/gpu.hpp"
#include "support/command.hpp"
#include "support/paths.hpp"

namespace jitcast::test {
namespace {

class Deposit : public WithMpi<OnGpu> {
 protected:
  static std::string checksums(int ranks, const Words& arguments = {}) {
    const ScopedVariable seed("STAND_IN_SEED", std::to_string(ranks).c_str());
    const Ran ran = run(Words{Mpiexec, "-n", std::to_string(ranks), built("jitcast-deposit"), Kernel,
                              "--particles", "600", "--cells", "8"} +
                        arguments + (on_stand_in() ? Words{"--ptx"} : Words{}));
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_THAT(ran.out, HasSubstr(": passed"));
    return ran.out;
  }

  static inline const std::string Kernel = in_source("apps/examples/deposit/deposit.cu");
  ScopedVariable archive{"JITCAST_ARCHIVE", (dir / "archive").c_str()};
};

TEST_F(Deposit, HasTheSameBitsOnAnyRanksUnlessItIsPlain) {
  const std::string alone = checksums(1);
  for (const int ranks : {2, 3, 4}) EXPECT_EQ(checksums(ranks), alone);
  EXPECT_NE(checksums(1, {"--plain"}), checksums(2, {"--plain"}));
}

}  // namespace
}  // namespace jitcast::test
