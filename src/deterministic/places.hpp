#pragma once

#include <map>
#include <string>
#include <vector>

#include "deterministic/ptx.hpp"

namespace jitcast::deterministic {

/// Where in the source each instruction of a module comes from.
class Places {
 public:
  /// Of the calls that were inlined on the way to an instruction, the innermost in `own_files` counts.
  Places(const ptx::Module& module, const std::vector<std::string>& own_files);

  /// As `deposit.cu:12`, for each statement of the body.
  [[nodiscard]] std::vector<std::string> in(const ptx::Item& function) const;

 private:
  struct File {
    std::string name;
    bool is_own = false;
  };
  std::map<std::string_view, File> files_;
};

}  // namespace jitcast::deterministic
