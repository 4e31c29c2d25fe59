#pragma once

#include <cstddef>
#include <string>

#include "core/unit.hpp"

namespace jitcast {

/// One build of NVRTC, opened at run time. Its functions are declared here so that jitcast builds without
/// CUDA; they have not changed across CUDA 12 and 13.
struct Nvrtc {
  using Program = struct ProgramState*;
  using Status = int;
  static constexpr Status Success = 0;
  static constexpr Status InvalidOption = 5;

  /// The pair of calls that fetch one of a program's results.
  struct Getter {
    Status (*size)(Program, std::size_t*);
    Status (*data)(Program, char*);
  };

  const char* (*error_string)(Status);
  Status (*version)(int*, int*);
  Status (*count_archs)(int*);
  Status (*list_archs)(int*);
  Status (*create)(Program*, const char*, const char*, int, const char* const*, const char* const*);
  Status (*destroy)(Program*);
  Status (*add_name)(Program, const char*);
  Status (*compile)(Program, int, const char* const*);
  Status (*lowered_name)(Program, const char*, const char**);
  Getter log, cubin, ptx, lto_ir;

  /// Empty if what is mapped is the compiler that was asked for; else what differs.
  std::string mismatch;

  /// Thread-safe. The library stays mapped for the life of the process. Throws Error.
  static const Nvrtc& open(const Compiler& compiler);
};

}  // namespace jitcast
