#include "archive/upkeep/verify.hpp"

#include "archive/upkeep/packing.hpp"
#include "base/encoding.hpp"
#include "support/faults.hpp"
#include "support/kernels.hpp"
#include "support/samples.hpp"

namespace jitcast::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Verify : public testing::Test {
 protected:
  /// Samples 0 to 2 packed and 3 and 4 loose, of which 1 and 3 are damaged.
  void make_damage() {
    publish_samples(archive, 0, 3);
    const fs::path pack = pack_up(archive).at(0);
    flip_bit(pack, read(pack).find(sample(1).image));
    flip_bit(publish_sample(archive, 3), 2000);
    publish_sample(archive, 4);
  }

  Scratch dir;
  fs::path archive = dir / "archive";
};

TEST_F(Verify, FindsAFlipAtAnyOffsetOfAnEntry) {
  const fs::path file = publish_sample(archive, 0, 32);
  for (std::size_t at = 0; at < fs::file_size(file); ++at) {
    flip_bit(file, at);
    ASSERT_THAT(samples_in(archive, 1), IsEmpty()) << at;
    ASSERT_THAT(problems_in(archive), ElementsAre(HasSubstr(file.native() + " is damaged"))) << at;
    flip_bit(file, at);
  }
}

TEST_F(Verify, ChangesNothingUnlessToldToRepair) {
  make_damage();
  const std::vector<fs::path> before = files_in(archive);
  EXPECT_THAT(problems_in(archive),
              ElementsAre(HasSubstr("fail their checksum"), HasSubstr(digest_of(1).hex())));
  EXPECT_EQ(files_in(archive), before);
  EXPECT_THAT(problems_in(archive, true), SizeIs(2));
  EXPECT_THAT(problems_in(archive), IsEmpty());
  EXPECT_EQ(samples_in(archive, 5), (std::set{0, 2, 4}));
}

TEST_F(Verify, PackLeavesDamagedFilesToIt) {
  make_damage();
  const Folder folder(archive);
  upkeep::Walk walk(folder);
  upkeep::pack(walk);
  EXPECT_THAT(messages_of(walk), SizeIs(2));
  EXPECT_THAT(problems_in(archive), SizeIs(2));
  EXPECT_EQ(samples_in(archive, 5), (std::set{0, 2, 4}));
}

TEST_F(Verify, PackAndGcCopyNoPartOfADamagedPack) {
  publish_samples(archive, 0, 10);
  const fs::path pack = pack_up(archive).at(0);
  flip_bit(pack, read(pack).rfind("about"));
  const Folder folder(archive);
  upkeep::Walk walk(folder);
  collect(walk, {.max_size = fs::file_size(pack)}, {});
  EXPECT_THAT(files_in(archive), ElementsAre(pack));
  publish_samples(archive, 10, 12);
  EXPECT_EQ(upkeep::pack(walk).kernels, 2U);
}

TEST_F(Verify, PackThatGrewIsRepairedWhole) {
  publish_samples(archive, 0, 3);
  const fs::path pack = pack_up(archive).at(0);
  fs::resize_file(pack, std::size_t{1} << 40U);
  EXPECT_THAT(problems_in(archive, true), ElementsAre(HasSubstr("3 of its 3 kernels are sound")));
  EXPECT_FALSE(fs::exists(pack));
  EXPECT_EQ(samples_in(archive, 3), numbers(0, 3));
}

TEST_F(Verify, FileThatOnlyHdf5CannotReadIsReportedAndKept) {
  const fs::path file = publish_sample(archive, 0);
  std::string bytes = read(file);
  bytes.replace(bytes.find("image"), 5, "imago");
  EntryHeader header = EntryHeader::of(bytes);
  header.body_checksum = Digest::of(bytes.substr(UserBlockSize));
  write(file, bytes.replace(0, UserBlockSize, make_user_block(FileKind::Entry, encode(header))));
  EXPECT_THAT(problems_in(archive, true), ElementsAre(HasSubstr("HDF5 cannot read it")));
  EXPECT_EQ(samples_in(archive, 1), std::set{0});
}

TEST_F(Verify, FileThatCannotBeReadIsReportedAndKept) {
  const fs::path file = publish_sample(archive, 0);
  for (const int error : FilesystemErrors) {
    const ScopedFault fault({.path = file, .error = error, .lasting = true, .call = "pread"});
    EXPECT_THAT(problems_in(archive, true), ElementsAre(HasSubstr("cannot read")));
  }
  EXPECT_EQ(samples_in(archive, 1), std::set{0});
}

}  // namespace
}  // namespace jitcast::test
