#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/unit.hpp"

namespace jitcast {

/// One build of nvJitLink, opened at run time, as Nvrtc is.
struct NvJitLink {
  using Handle = struct LinkState*;
  using Status = int;
  static constexpr Status Success = 0;

  /// The pair of calls that fetch one of a link's results.
  struct Getter {
    Status (*size)(Handle, std::size_t*);
    Status (*data)(Handle, char*);
  };

  Status (*create)(Handle*, std::uint32_t, const char* const*);
  Status (*destroy)(Handle*);
  Status (*add)(Handle, int, const void*, std::size_t, const char*);
  Status (*complete)(Handle);
  Getter error_log, info_log, cubin, ptx;

  /// Empty if what is mapped is the linker that was asked for; else what differs.
  std::string mismatch;

  /// Thread-safe. Throws Error.
  static const NvJitLink& open(const Library& library);
};

}  // namespace jitcast
