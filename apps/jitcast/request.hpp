#pragma once

#include "commands.hpp"
#include "jitcast/request.hpp"

namespace jitcast::cli {

/// What the arguments of `compile` or `explain` ask for. Throws Error.
Request request_of(const CompileArguments& arguments);

}  // namespace jitcast::cli
