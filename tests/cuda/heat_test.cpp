#include <cmath>

#include "cuda/gpu.hpp"
#include "support/command.hpp"
#include "support/paths.hpp"

namespace jitcast::test {
namespace {

class Heat : public WithMpi<OnGpu> {
 protected:
  static Ran solve(int ranks, const Words& arguments, const std::string& kernel = Kernel) {
    return run(Words{Mpiexec, "-n", std::to_string(ranks), built("jitcast-heat"), kernel} + arguments +
               (on_stand_in() ? Words{"--ptx"} : Words{}));
  }

  static std::string verdict(int ranks, const Words& arguments) {
    const Ran ran = solve(ranks, arguments);
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_THAT(ran.out, HasSubstr(": passed"));
    return ran.out.substr(std::min(ran.out.find("Error "), ran.out.size()));
  }

  static inline const std::string Kernel = in_source("apps/examples/heat/diffuse.cu");
  ScopedVariable archive{"JITCAST_ARCHIVE", (dir / "archive").c_str()};
};

TEST_F(Heat, MeetsTheAnalyticSolutionWithTheSameBitsOnAnyRanks) {
  const Words problem{"--cells", "34", "--steps", "20"};
  const std::string alone = verdict(1, problem);
  for (const int ranks : {2, 4}) {
    const ScopedVariable seed("STAND_IN_SEED", std::to_string(ranks).c_str());
    EXPECT_EQ(verdict(ranks, problem), alone);
  }
}

TEST_F(Heat, ConvergesAtTheOrderOfItsStencil) {
  for (const int order : {2, 4}) {
    const auto error = [&](const char* cells, const char* steps) {
      return std::stod(
          verdict(2, {"--order", std::to_string(order), "--cells", cells, "--steps", steps}).substr(6));
    };
    EXPECT_NEAR(std::log2(error("20", "4") / error("40", "16")), order, 0.2);
  }
  verdict(2, {"--order", "6", "--cells", "24", "--steps", "10"});
}

TEST_F(Heat, WrongStencilFailsTheCheck) {
  std::string text = read(Kernel);
  text.replace(text.find("factor * laplacian"), 0, "1.01 * ");
  const Ran ran = solve(1, {"--cells", "34", "--steps", "20"}, write(dir / "wrong.cu", text));
  EXPECT_NE(ran.status, 0);
  EXPECT_THAT(ran.out, HasSubstr(": FAILED"));
}

}  // namespace
}  // namespace jitcast::test
