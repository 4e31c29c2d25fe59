#pragma once

#include <string>

#include "support/kernels.hpp"

namespace jitcast::test {

/// A kernel that stores what `function` returns. Its output is PTX, for `stored_value`, and it has no
/// architecture yet.
inline Request calling(const std::string& function, const std::string& kernel = "foo") {
  return Request::from_source(kernel + ".cu", "__device__ int " + function +
                                                  "();\nextern \"C\" __global__ void " + kernel +
                                                  "(int* p) { *p = " + function + "(); }\n")
      .output(Output::Ptx);
}

/// Defines `int name()`. `before` comes first in its text.
inline Fragment returning(const std::string& name, const std::string& value, const std::string& before = "") {
  return Fragment::from_source(name + ".cu",
                               before + "\n__device__ int " + name + "() { return " + value + "; }\n");
}

/// foo -> flexible -> fixed, and a second target to call them from.
struct CallGraph {
  Options on_default = Options().arch("sm_90").define("BASE", 100);
  Target custom{"custom", "sm_80", Options().define("BASE", 200)};
  Fragment fixed = returning("fixed", "BASE + 1").target("default");
  Fragment flexible = returning("flexible", "fixed() + 10", "__device__ int fixed();").link(fixed);
  Request foo = calling("flexible").link(flexible);
  std::string mismatch = "foo [custom] -> flexible -> fixed [pinned to default]";
};

}  // namespace jitcast::test
