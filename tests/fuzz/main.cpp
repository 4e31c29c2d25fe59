#include "fuzz.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  jitcast::fuzz::try_input(std::string(data, data + size));
  return 0;
}
