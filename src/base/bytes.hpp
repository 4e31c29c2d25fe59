#pragma once

// Reading binary formats with no trust in their offsets.

#include <cstdint>
#include <cstring>
#include <string_view>

namespace jitcast {

inline bool lies_in(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

/// All zeros if it is not there.
template <class Header>
Header header_at(std::string_view bytes, std::uint64_t offset) {
  Header header{};
  if (lies_in(bytes, offset, sizeof header)) std::memcpy(&header, bytes.data() + offset, sizeof header);
  return header;
}

}  // namespace jitcast
