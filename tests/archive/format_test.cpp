// format-1/ is an archive that every later version must open. Its files never change. The entry 477f was laid
// out by libhdf5, and the rest by jitcast.

#include "archive/names.hpp"
#include "archive/upkeep/uses.hpp"
#include "base/encoding.hpp"
#include "base/json.hpp"
#include "support/command.hpp"
#include "support/kernels.hpp"
#include "support/paths.hpp"
#include "support/samples.hpp"

namespace jitcast::test {
namespace {

const fs::path Fixture = in_source("tests/archive/format-1");

/// The SHA-256 of each image.
const std::map<std::string, std::string> Images{
    {"bd692ae9e75bfb3b80dab275acf8e259", "a26eec01dd19e0c5111cca4ceb58ae548089509edd52ddbfad88ecf2d159eab8"},
    {"7bdced8c3841e37f19d3eab8e7a85416", "0dad5f8259404fde6c54264bc38035ced341c7cf39a0866e6eda964cef633c50"},
    {"dcbed4e4db0cde214a9fa0a3e5f7a02a", "6ff806b80968b008493fa3bd7c552f1fcca85f9a8c031ba5f4a95117b2d27006"},
    {"477fac935116e8c8d1a634fd8ca78f81", "b6e94c2e3a70c09a170987cdc38c5e312c362926b1779672931fa249ce5e5791"}};

class FormatOne : public testing::Test {
 protected:
  void expect_image(const std::string& fingerprint) {
    EXPECT_EQ(run({"sha256sum", dir / "image"}).out.substr(0, 64), Images.at(fingerprint));
  }

  /// The dataset's bytes, which also stay in the file `name`.
  std::string dump(const fs::path& file, const std::string& name) {
    EXPECT_EQ(run({"h5dump", "-d", name, "-b", "LE", "-o", dir / name, file}).status, 0);
    return read(dir / name);
  }

  void expect_h5dump_reads(const fs::path& entry, const std::string& fingerprint) {
    dump(entry, "image");
    expect_image(fingerprint);
    EXPECT_THAT(run({"h5dump", "-d", "about", entry}).out, HasSubstr(fingerprint));
  }

  Scratch dir;
};

TEST_F(FormatOne, OpensWholeBeforeAndAfterUpkeep) {
  const fs::path archive = dir / "archive";
  fs::copy(Fixture, archive, fs::copy_options::recursive);
  const Folder folder(archive);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(problems_in(archive), testing::IsEmpty());
    for (const auto& [fingerprint, image] : Images) {
      EXPECT_EQ(
          run({built("jitcast"), "extract", fingerprint, "-o", dir / "image", "--archive", archive}).status,
          0);
      expect_image(fingerprint);
      const Json shown =
          Json::parse(run({built("jitcast"), "show", fingerprint, "--json", "--archive", archive}).out);
      EXPECT_EQ(shown["lowered_names"]["store<int>"], "_Z5storeIiEvPT_");
    }
    upkeep::Walk walk(folder);
    EXPECT_EQ(read_uses(walk).days,
              (LastUse{{Digest::from_hex("bd692ae9e75bfb3b80dab275acf8e259").value(), 20812}}));
    EXPECT_EQ(collect_in(archive).totals.kernels, Images.size());
  }
}

TEST_F(FormatOne, H5dumpReadsEveryKernel) {
  if (run({"h5dump", "--version"}).status != 0) GTEST_SKIP() << "h5dump is not installed";
  for (const fs::path& entry : files_in(Fixture / LooseFolder)) {
    expect_h5dump_reads(entry, entry.filename().native().substr(0, 32));
  }
  const fs::path pack = files_in(Fixture / PackFolder).at(0);
  const std::string entries = dump(pack, "entries");
  const std::string index = dump(pack, "index");
  ASSERT_EQ(index.size(), 2 * IndexRow::Size);
  for (const std::size_t at : {std::size_t{0}, IndexRow::Size}) {
    const auto row = decode<IndexRow>(index.substr(at));
    const std::string entry = read(pack).substr(row.extent.offset, row.extent.size);
    EXPECT_NE(entries.find(entry), std::string::npos);
    expect_h5dump_reads(write(dir / "entry.h5", entry), row.fingerprint.hex());
  }
}

TEST(Formats, ReaderOfALaterFormatTakesEveryEarlierOne) {
  const auto is = [](Trouble trouble) {
    return testing::Throws<BadFile>(testing::Property(&BadFile::trouble, trouble));
  };
  constexpr FileFormat third{3};
  for (const std::uint32_t found : {1U, 2U, 3U}) EXPECT_NO_THROW(third.check(found));
  EXPECT_THAT([&] { third.check(4); }, is(Trouble::NewerFormat));
  EXPECT_THAT([&] { third.check(0); }, is(Trouble::Damaged));
}

}  // namespace
}  // namespace jitcast::test
