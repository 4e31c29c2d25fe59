#include "archive/user_block.hpp"

#include <fmt/format.h>

#include "base/encoding.hpp"

namespace jitcast {
namespace {

constexpr std::string_view Magic = "JITCAST\n";
constexpr std::size_t VersionAt = 8;
constexpr std::size_t KindAt = 12;
constexpr std::size_t FieldsAt = 16;
constexpr std::size_t ChecksumAt = UserBlockSize - sizeof(Digest);

FileFormat format_of(FileKind kind) { return kind == FileKind::Pack ? PackFormat : EntryFormat; }

}  // namespace

std::string make_user_block(FileKind kind, std::string_view fields) {
  std::string bytes = std::string(Magic).append(encode(format_of(kind).written, kind)).append(fields);
  bytes.resize(ChecksumAt);
  return bytes += encode(Digest::of(bytes));
}

std::string_view checked_fields(FileKind kind, std::string_view bytes) {
  if (bytes.size() < UserBlockSize) throw BadFile::damaged(fmt::format("it has only {} bytes", bytes.size()));
  if (!bytes.starts_with(Magic) ||
      Digest::of(bytes.substr(0, ChecksumAt)) != decode<Digest>(bytes.substr(ChecksumAt))) {
    throw BadFile::damaged("its header fails its checksum");
  }
  format_of(kind).check(decode<std::uint32_t>(bytes.substr(VersionAt)));
  if (decode<FileKind>(bytes.substr(KindAt)) != kind) {
    throw BadFile::damaged(kind == FileKind::Pack ? "it is not a pack" : "it is not an entry");
  }
  return bytes.substr(FieldsAt, ChecksumAt - FieldsAt);
}

}  // namespace jitcast
