#include "support/samples.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "archive/names.hpp"
#include "archive/upkeep/packing.hpp"
#include "archive/upkeep/verify.hpp"
#include "base/encoding.hpp"

namespace jitcast::test {

ArtifactData sample(int number, std::size_t size) {
  const Fingerprint fingerprint = digest_of(number);
  std::string image;
  while (image.size() < size) image += fingerprint.hex();
  return {fingerprint, "k" + std::to_string(number), "sm_90", Output::Cubin, image, {}, {}, {}};
}

fs::path publish_sample(const fs::path& archive, int number, std::size_t size) {
  const ArtifactData artifact = sample(number, size);
  const Archive writer(archive);
  Warnings warnings;
  EXPECT_TRUE(writer.publish(artifact, "{}", warnings)) << warnings.first.front();
  const std::string subfolder = loose_folder_of(artifact.fingerprint);
  for (const std::string& name : writer.folder().list(subfolder)) {
    if (entry_named(subfolder, name) == artifact.fingerprint) return archive / subfolder / name;
  }
  return {};
}

void publish_samples(const fs::path& archive, int first, int end) {
  for (int number = first; number < end; ++number) publish_sample(archive, number);
}

std::set<int> numbers(int first, int end) {
  std::set<int> all;
  for (int number = first; number < end; ++number) all.insert(number);
  return all;
}

std::set<int> samples_in(const fs::path& archive, int end) {
  const Archive reader(archive);
  std::set<int> found;
  for (int number = 0; number < end; ++number) {
    Warnings ignored;
    const std::optional<Entry> entry = reader.find(digest_of(number), ignored);
    if (!entry) continue;
    EXPECT_TRUE(encode(entry->artifact) == encode(sample(number, entry->artifact.image.size()))) << number;
    found.insert(number);
  }
  return found;
}

std::vector<std::string> messages_of(const upkeep::Walk& walk) {
  std::vector<std::string> messages;
  for (const upkeep::Finding& finding : walk.findings()) messages.push_back(finding.message);
  return messages;
}

std::vector<fs::path> pack_up(const fs::path& archive) {
  const Folder folder(archive);
  upkeep::Walk walk(folder);
  upkeep::pack(walk);
  EXPECT_THAT(messages_of(walk), testing::IsEmpty());
  std::vector<fs::path> packs;
  for (const std::string& name : folder.list(PackFolder)) {
    if (is_pack_name(name)) packs.push_back(archive / PackFolder / name);
  }
  return packs;
}

upkeep::Collected collect_in(const fs::path& archive, const upkeep::Limits& limits) {
  const Folder folder(archive);
  upkeep::Walk walk(folder);
  upkeep::Collected collected = collect(walk, limits, std::chrono::milliseconds(100));
  EXPECT_THAT(messages_of(walk), testing::IsEmpty());
  return collected;
}

std::vector<std::string> problems_in(const fs::path& archive, bool repair) {
  const Folder folder(archive);
  upkeep::Walk walk(folder);
  verify(walk, repair);
  return messages_of(walk);
}

void backdate(const fs::path& file, std::chrono::hours age) {
  std::error_code gone;
  fs::last_write_time(file, fs::file_time_type::clock::now() - age, gone);
}

void flip_bit(const fs::path& file, std::size_t offset) {
  const File open(file, O_RDWR);
  std::string byte = open.read_at(offset, 1);
  byte.at(0) = static_cast<char>(byte.at(0) ^ (1 << (offset % 8)));
  open.write_at(offset, byte);
}

void make_newer(const fs::path& file) {
  std::string bytes = read(file);
  bytes[8] = 2;
  bytes.replace(496, 16, encode(Digest::of(bytes.substr(0, 496))));
  write(file, bytes);
}

}  // namespace jitcast::test
