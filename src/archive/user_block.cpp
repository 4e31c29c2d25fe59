#include "archive/user_block.hpp"

#include <fmt/format.h>

#include "core/encoding.hpp"

namespace jitcast {
namespace {

constexpr std::string_view Magic = "JITCAST\n";
constexpr std::size_t VersionAt = 8;
constexpr std::size_t KindAt = 12;
constexpr std::size_t FieldsAt = 16;
constexpr std::size_t ChecksumAt = UserBlockSize - sizeof(Digest);

}  // namespace

BadFile BadFile::newer(std::uint64_t version) {
  return {Trouble::NewerFormat,
          fmt::format("has format {}, and this jitcast reads format {}", version, FormatVersion)};
}

std::string make_user_block(FileKind kind, std::string_view fields) {
  std::string bytes = std::string(Magic).append(encode(FormatVersion, kind)).append(fields);
  bytes.resize(ChecksumAt);
  return bytes += encode(Digest::of(bytes));
}

std::string_view checked_fields(FileKind kind, std::string_view bytes) {
  if (bytes.size() < UserBlockSize) throw BadFile::damaged(fmt::format("it has only {} bytes", bytes.size()));
  if (!bytes.starts_with(Magic) ||
      Digest::of(bytes.substr(0, ChecksumAt)) != decode<Digest>(bytes.substr(ChecksumAt))) {
    throw BadFile::damaged("its header fails its checksum");
  }
  const auto version = decode<std::uint32_t>(bytes.substr(VersionAt));
  if (version != FormatVersion) throw BadFile::newer(version);
  if (decode<FileKind>(bytes.substr(KindAt)) != kind) {
    throw BadFile::damaged(kind == FileKind::Pack ? "it is not a pack" : "it is not an entry");
  }
  return bytes.substr(FieldsAt, ChecksumAt - FieldsAt);
}

}  // namespace jitcast
