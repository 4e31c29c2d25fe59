#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "base/private.hpp"

namespace jitcast {

/// A configuration file, and what reading it gave.
struct JITCAST_PRIVATE ConfigFile {
  std::string path;
  std::string named_by;  ///< A variable, if the path is not the usual one. Then the file must exist.
  bool found = false;
  std::string text{};
  std::string problem{};

  /// The site's and then the user's, not yet read.
  static std::vector<ConfigFile> of_this_process();
  /// The same, read.
  static std::vector<ConfigFile> read_all();
  /// Does not throw.
  void read();

  static auto fields(auto& self) {
    return std::tie(self.path, self.named_by, self.found, self.text, self.problem);
  }
};

}  // namespace jitcast
