#include "archive/format.hpp"

#include <fmt/format.h>

namespace jitcast {

void FileFormat::check(std::uint32_t found) const {
  if (found == 0) throw BadFile::damaged("it has format 0, which no jitcast writes");
  if (found > written) {
    throw BadFile(Trouble::NewerFormat,
                  fmt::format("has format {}, and this jitcast reads up to format {}", found, written));
  }
}

}  // namespace jitcast
