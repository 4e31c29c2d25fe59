#pragma once

// The HDF5 metadata of a file whose datasets are contiguous, in the oldest encodings that HDF5 1.8 and later
// read.
//
// libhdf5 is not asked to write it. Most builds are not thread-safe and the host may be inside one at any
// time; a parallel build calls MPI; and the host's plug-ins and settings would apply to these files too.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace jitcast {

/// Bytes of a file.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  [[nodiscard]] std::uint64_t end() const { return offset + size; }
  [[nodiscard]] bool lies_within(std::uint64_t file_size) const {
    return offset <= file_size && size <= file_size - offset;
  }
  static auto fields(auto& self) { return std::tie(self.offset, self.size); }
};

struct Dataset {
  enum class Type {
    Bytes,
    Text,   ///< One string. A NUL follows its extent.
    Table,  ///< Rows of 64-bit numbers.
  };

  std::string_view name;
  Type type = Type::Bytes;
  Extent extent{};
  std::uint64_t columns = 0;  ///< Of a table.
};

/// What must stand at offset `at`, a power of two from 512 up. Its length does not depend on the extents.
std::string hdf5_metadata(std::uint64_t at, std::span<const Dataset> datasets, std::uint64_t file_size);

}  // namespace jitcast
