#pragma once

#include <string>
#include <vector>

#include "deterministic/survey.hpp"

namespace jitcast::deterministic {

/// `module` with each kernel as its survey says. If any is rewritten, the functions of `runtime` are added.
std::string rewrite(const ptx::Module& module, const std::vector<Survey>& surveys, const ptx::Module* runtime,
                    const Determinism& mode);

}  // namespace jitcast::deterministic
