#pragma once

#include "base/json.hpp"
#include "support/command.hpp"
#include "support/kernels.hpp"
#include "support/paths.hpp"

namespace jitcast::test {

/// Runs the program in a scratch folder that holds its archive.
class WithProgram : public testing::Test {
 protected:
  static fs::path write(const std::string& name, const std::string& text) {
    return test::write(fs::absolute(name), text);
  }
  static Ran jitcast(const Words& arguments) { return run(Words{built("jitcast")} + arguments); }
  static Json json_of(const Words& arguments) {
    return Json::parse(jitcast(arguments + Words{"--json"}).out);
  }

  Scratch dir;
  ScopedFolder inside{dir.path()};
  ScopedVariable archive{"JITCAST_ARCHIVE", "the archive"};
};

}  // namespace jitcast::test
