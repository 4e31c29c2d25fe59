#include "archive/entry.hpp"

#include <fmt/format.h>

#include "archive/hdf5_image.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"

namespace jitcast {
namespace {

constexpr std::string_view Magic = "JITCAST\n";
constexpr std::size_t HeaderChecksumAt = UserBlockSize - sizeof(Digest);

struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  static auto fields(auto& self) { return std::tie(self.offset, self.size); }
};

/// What follows the magic in the user block.
struct UserBlock {
  std::uint32_t version = FormatVersion;
  std::uint32_t reserved = 0;
  Fingerprint fingerprint;
  std::uint64_t file_size = 0;
  Digest body_checksum;
  Extent image, log, about, inputs;

  static auto fields(auto& self) {
    return std::tie(self.version, self.reserved, self.fingerprint, self.file_size, self.body_checksum,
                    self.image, self.log, self.about, self.inputs);
  }
};

[[noreturn]] void damaged(const std::string& why) { throw BadEntry(Trouble::Damaged, "is damaged: " + why); }

std::string about(const ArtifactData& artifact) {
  const Provenance& made = artifact.provenance;
  return dump({{"format", FormatVersion},
               {"fingerprint", artifact.fingerprint.hex()},
               {"name", artifact.label},
               {"arch", artifact.arch},
               {"output", output_name(artifact.output)},
               {"lowered_names", artifact.lowered_names},
               {"host", made.host},
               {"rank", made.rank},
               {"started", made.started},
               {"seconds", made.seconds}});
}

void read_about(std::string_view text, ArtifactData& artifact) {
  try {
    const Json json = Json::parse(text);
    artifact.label = json.at("name");
    artifact.arch = json.at("arch");
    artifact.output = output_named(json.at("output").get<std::string>()).value();
    json.at("lowered_names").get_to(artifact.lowered_names);
    artifact.provenance = {json.at("host"), json.at("rank"), json.at("started"), json.at("seconds")};
  } catch (const std::exception& error) {
    damaged(fmt::format("its description is unreadable ({})", error.what()));
  }
}

UserBlock checked_user_block(std::string_view bytes) {
  if (bytes.size() < UserBlockSize) damaged(fmt::format("it has only {} bytes", bytes.size()));
  if (!bytes.starts_with(Magic) ||
      Digest::of(bytes.substr(0, HeaderChecksumAt)) != decode<Digest>(bytes.substr(HeaderChecksumAt))) {
    damaged("its header fails its checksum");
  }
  const auto block = decode<UserBlock>(bytes.substr(Magic.size()));
  if (block.version != FormatVersion) {
    throw BadEntry(Trouble::NewerFormat, fmt::format("has format {}, and this jitcast reads format {}",
                                                     block.version, FormatVersion));
  }
  return block;
}

}  // namespace

std::string encode_entry(const ArtifactData& artifact, std::string_view inputs) {
  const std::string description = about(artifact);
  const std::vector<Dataset> datasets{{"image", artifact.image, false},
                                      {"log", artifact.log, true},
                                      {"about", description, true},
                                      {"inputs", inputs, true}};
  const Hdf5Image body = make_hdf5_image(datasets);
  const auto extent = [&](std::size_t at) {
    return Extent{UserBlockSize + body.offsets[at], datasets[at].bytes.size()};
  };
  const UserBlock block{.fingerprint = artifact.fingerprint,
                        .file_size = UserBlockSize + body.bytes.size(),
                        .body_checksum = Digest::of(body.bytes),
                        .image = extent(0),
                        .log = extent(1),
                        .about = extent(2),
                        .inputs = extent(3)};
  // HDF5 looks for its superblock at 512 too, and takes addresses from where it finds it.
  std::string bytes = std::string(Magic) + encode(block);
  bytes.resize(HeaderChecksumAt);
  bytes += encode(Digest::of(bytes));
  return bytes += body.bytes;
}

std::size_t entry_size(std::string_view user_block) { return checked_user_block(user_block).file_size; }

Entry decode_entry(std::string_view bytes, const Fingerprint& expected) {
  const UserBlock block = checked_user_block(bytes);
  if (block.file_size != bytes.size()) damaged(fmt::format("it is not {} bytes long", block.file_size));
  if (Digest::of(bytes.substr(UserBlockSize)) != block.body_checksum)
    damaged("its contents fail their checksum");
  if (block.fingerprint != expected) damaged("it holds " + block.fingerprint.hex());
  const auto contents = [&](const Extent& extent) {
    if (extent.offset > bytes.size() || extent.size > bytes.size() - extent.offset)
      damaged("a dataset lies outside it");
    return bytes.substr(extent.offset, extent.size);
  };
  Entry entry{{}, std::string(contents(block.inputs))};
  entry.artifact.fingerprint = block.fingerprint;
  entry.artifact.image = contents(block.image);
  entry.artifact.log = contents(block.log);
  read_about(contents(block.about), entry.artifact);
  return entry;
}

}  // namespace jitcast
