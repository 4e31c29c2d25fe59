#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jitcast {

struct Dataset {
  const char* name;
  std::string_view bytes;
  bool is_text;  ///< Stored as one string with a NUL after it; else as an array of bytes.
};

struct Hdf5Image {
  std::string bytes;
  std::vector<std::uint64_t> offsets;  ///< Of each dataset's contents, which are contiguous.
};

/// An HDF5 file made in memory, so that HDF5 opens, locks and writes nothing. Thread-safe. Throws Error.
Hdf5Image make_hdf5_image(const std::vector<Dataset>& datasets);

}  // namespace jitcast
