#include "archive/entry.hpp"

#include "fuzz.hpp"

namespace jitcast::fuzz {
namespace {

void read(const std::string& bytes) try {
  const EntryHeader header = EntryHeader::of(bytes);
  const Entry entry = decode_entry(bytes, header.fingerprint);
  require(entry.artifact.image == bytes.substr(header.image.offset, header.image.size));
  require(decode_entry(encode_entry(entry.artifact, entry.inputs), header.fingerprint).artifact.image ==
          entry.artifact.image);
} catch (const BadFile&) {
  return;
}

}  // namespace

void try_input(std::string bytes) {
  read(bytes);
  if (bytes.size() < UserBlockSize) return;
  bytes.replace(32, 8, encode(std::uint64_t{bytes.size()}));
  mend(bytes, 40, UserBlockSize, bytes.size());
  mend_user_block(bytes);
  read(bytes);
}

}  // namespace jitcast::fuzz
