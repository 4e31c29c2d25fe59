// Records of use, and the names of files.

#include "archive/use.hpp"

#include "archive/names.hpp"
#include "fuzz.hpp"

namespace jitcast::fuzz {

// NOLINTNEXTLINE(performance-unnecessary-value-param): other targets change it.
void try_input(std::string bytes) try {
  if (const auto claim = ClaimName::parse(bytes)) require(claim->text() == bytes);
  if (const auto entry = entry_named("loose/ab", bytes)) require(bytes.starts_with(entry->hex()));
  require(!(is_pack_name(bytes) && use_named(bytes)));
  LastUse days;
  decode_use(bytes, Digest::of(bytes), days);
  const std::string text = encode_use(days);
  LastUse again;
  decode_use(text, Digest::of(text), again);
  require(again == days);
} catch (const BadFile&) {
  return;
}

}  // namespace jitcast::fuzz
