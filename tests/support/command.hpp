#pragma once

#include <string>
#include <vector>

namespace jitcast::test {

struct Ran {
  int status = -1;
  std::string out;
  std::string err;
};

using Words = std::vector<std::string>;

/// Runs a program, with no shell.
Ran run(const Words& command);

Words operator+(Words first, const Words& second);

std::size_t count_of(std::string_view needle, std::string_view text);

}  // namespace jitcast::test
