#include "archive/upkeep/gc.hpp"

#include <fmt/format.h>

#include <csignal>
#include <random>
#include <thread>

#include "archive/claims.hpp"
#include "archive/upkeep/packing.hpp"
#include "archive/use.hpp"
#include "base/encoding.hpp"
#include "support/child.hpp"
#include "support/faults.hpp"
#include "support/kernels.hpp"
#include "support/samples.hpp"

namespace jitcast::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr upkeep::Limits Month{.older_than = 24h * 30};

class Gc : public WithArchive {
 protected:
  void backdate_all(std::chrono::hours age) {
    for (const fs::path& file : files_in(archive)) backdate(file, age);
  }

  fs::path write_use(const std::string& text) {
    return write(archive / UseFolder / (Digest::of(text).hex() + UseSuffix), text);
  }

  std::uintmax_t bytes_on_disk() {
    std::uintmax_t bytes = 0;
    for (const fs::path& file : files_in(archive)) bytes += fs::file_size(file);
    return bytes;
  }

  fs::path archive = dir / "archive";
  Folder folder{archive};
  upkeep::Walk walk{folder};
};

TEST_F(Gc, AgeAndUseSurvivePacking) {
  for (int value = 1; value <= 3; ++value) get_anew(storing(value));
  backdate_all(24h * 100);
  get_anew(storing(1));
  pack_up(archive);
  get_anew(storing(2));
  get_anew(storing(4));
  pack_up(archive);
  EXPECT_THAT(files_in(archive / UseFolder), SizeIs(1));
  EXPECT_THAT(collect_in(archive, Month).kernels, SizeIs(1));
  for (const int value : {1, 2, 4}) EXPECT_EQ(get_anew(storing(value)).origin(), Origin::Archive);
  EXPECT_EQ(get_anew(storing(3)).origin(), Origin::Compiled);
}

TEST_F(Gc, UseLongAgoDoesNotCount) {
  publish_samples(archive, 0, 2);
  backdate_all(24h * 100);
  write_use(encode_use({{digest_of(0), today() - 31}, {digest_of(1), today() - 30}}));
  collect_in(archive, Month);
  EXPECT_EQ(samples_in(archive, 2), std::set{1});
  EXPECT_THAT(read(files_in(archive / UseFolder).at(0)),
              testing::EndsWith(fmt::format("\n{} {}\n", digest_of(1).hex(), today() - 30)));
}

TEST_F(Gc, EqualJobsRecordUseOnceADay) {
  const std::vector requests{storing(1), storing(2), storing(3)};
  for (int job = 0; job < 5; ++job) EXPECT_TRUE(Cache(settings()).get_all(requests)[0].ok());
  EXPECT_THAT(files_in(archive / UseFolder), SizeIs(1));
}

TEST_F(Gc, LoneGetsShareTheirRecords) {
  const auto job = [&] {
    Cache cache(settings());
    for (int value = 1; value <= 20; ++value) cache.get(storing(value));
  };
  job();
  backdate_all(24h * 100);
  job();
  job();
  EXPECT_THAT(files_in(archive / UseFolder), SizeIs(6));
  EXPECT_THAT(collect_in(archive, Month).kernels, IsEmpty());
}

TEST_F(Gc, AnySizeLimitHoldsOnDiskAndKeepsTheNewest) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    fs::remove_all(archive);
    for (int number = 0; number < 20; ++number) {
      backdate(publish_sample(archive, number, random() % 5000), 24h * (100 - number));
      if (random() % 5 == 0) pack_up(archive);
      if (random() % 5 == 0) UseLog(folder).note(digest_of(19));
    }
    const std::uint64_t limit = random() % bytes_on_disk() + 9000;
    const upkeep::Collected collected = collect_in(archive, {.max_size = limit});
    EXPECT_EQ(collected.totals.bytes, bytes_on_disk());
    EXPECT_LE(bytes_on_disk(), limit);
    EXPECT_TRUE(collected.kernels.empty() || bytes_on_disk() + 9000 > limit);
    EXPECT_EQ(samples_in(archive, 20), numbers(static_cast<int>(collected.kernels.size()), 20));
    EXPECT_THAT(collect_in(archive, {.max_size = limit}).kernels, IsEmpty());
  }
}

TEST_F(Gc, DryRunNamesTheSameKernelsAndChangesNothing) {
  publish_samples(archive, 0, 5);
  write(archive / PackFolder / (nonce() + Temporary), "debris");
  backdate_all(24h * 100);
  publish_samples(archive, 5, 8);
  const std::vector<fs::path> before = files_in(archive);
  const upkeep::Collected planned = collect(walk, Month, 1ms, true);
  EXPECT_EQ(files_in(archive), before);
  EXPECT_EQ(planned.debris_bytes, 6U);
  EXPECT_THAT(planned.kernels, SizeIs(5));
  EXPECT_EQ(collect_in(archive, Month).kernels, planned.kernels);
}

TEST_F(Gc, DebrisOfTheDeadGoesOnceItIsOld) {
  Child([&] {
    const ScopedFault fault({.path = ".tmp", .kind = Fault::Kind::Kill, .call = "write"});
    get_anew(storing(1));
  }).wait();
  write(archive / UseFolder / (digest_of(1).hex() + UseSuffix), "jitcast use 1\nhalf");
  EXPECT_EQ(collect_in(archive, {.max_size = 0}).debris_files, 0U);
  backdate_all(2h);
  EXPECT_EQ(collect_in(archive).debris_files, 4U);
  EXPECT_THAT(files_in(archive), IsEmpty());
}

TEST_F(Gc, FileOfAWriterThatIsHeldUpStays) {
  Child writer([&] {
    const ScopedFault fault({.path = ".tmp", .kind = Fault::Kind::Stop, .call = "fsync"});
    publish_sample(archive, 0);
    EXPECT_EQ(ScopedFault::calls(), 1);
  });
  ASSERT_EQ(writer.wait(), 128 + SIGSTOP);
  EXPECT_EQ(collect_in(archive, {.max_size = 0, .older_than = 0s}).debris_files, 0U);
  writer.signal(SIGCONT);
  EXPECT_EQ(writer.wait(), 0);
  EXPECT_EQ(samples_in(archive, 1), std::set{0});
}

TEST_F(Gc, FilesOfALiveWriterWithASlowClockStay) {
  const fs::path growing = write(archive / PackFolder / (nonce() + Temporary), "");
  Claims claims(folder, 200ms, 1h);
  Bid bid{digest_of(0)};
  claims.attempt(bid);
  backdate_all(24h);
  const std::jthread writer([&](const std::stop_token& token) {
    for (std::uintmax_t size = 1; !token.stop_requested(); std::this_thread::sleep_for(30ms)) {
      fs::resize_file(growing, ++size);
      for (const std::string& name : folder.list(ClaimFolder)) backdate(archive / ClaimFolder / name, 24h);
      backdate(growing, 24h);
    }
  });
  EXPECT_EQ(collect(walk, {}, 1s).debris_files, 0U);
}

TEST_F(Gc, UpkeepTouchesNoForeignOrNewerFile) {
  const fs::path entry = publish_sample(archive, 0);
  const fs::path elsewhere = dir / "elsewhere";
  publish_sample(elsewhere, 1);
  const fs::path pack = pack_up(elsewhere).at(0);
  for (const std::string name : {"notes.txt", "results.h5", "loose/a.h5", "loose/ab/b.tmp", "packs/mine.h5",
                                 "packs/old/c.tmp", "claims/d.claim", "used/e.use"}) {
    write(archive / name, "mine");
  }
  fs::copy(entry, entry.native() + ".bak");
  fs::copy(entry, archive / "loose/ab");
  fs::create_directory(archive / PackFolder / (nonce() + Published));
  fs::create_symlink(pack, archive / PackFolder / pack.filename());
  make_newer(entry);
  make_newer(write(archive / PackFolder / (nonce() + Published), read(pack)));
  backdate_all(24h * 100);
  const std::vector<fs::path> before = files_in(archive);

  publish_sample(archive, 2);
  upkeep::pack(walk);
  EXPECT_THAT(problems_in(archive, true),
              testing::UnorderedElementsAre(HasSubstr("has format 2"), HasSubstr("has format 2"),
                                            HasSubstr("is a link")));
  EXPECT_THAT(collect(walk, {.max_size = 0}, 1ms).kernels, ElementsAre(digest_of(2)));
  EXPECT_THAT(messages_of(walk), SizeIs(3));
  EXPECT_EQ(files_in(archive), before);
}

TEST_F(Gc, ClosedRecordHoldsBackTheAgeLimitWhileItIsRecent) {
  for (const bool is_newer : {false, true}) {
    fs::remove_all(archive);
    for (const int number : {0, 1}) backdate(publish_sample(archive, number, 10'000), 24h * (100 - number));
    const fs::path record = write_use(is_newer ? "jitcast use 2\nwho knows" : encode_use({}));
    backdate(record, 24h * 30);
    const ScopedFault closed(
        {.path = is_newer ? "none" : record, .error = EACCES, .lasting = true, .call = "open"});
    upkeep::Walk held_back(folder);
    EXPECT_THAT(collect(held_back, {20'000, Month.older_than}, 1ms).kernels, ElementsAre(digest_of(0)));
    EXPECT_THAT(messages_of(held_back),
                ElementsAre(HasSubstr("no kernel is removed for its age"), HasSubstr(record)));
    backdate(record, 24h * 32);
    EXPECT_THAT(collect(walk, Month, 1ms).kernels, ElementsAre(digest_of(1)));
    EXPECT_TRUE(fs::exists(record));
  }
}

TEST_F(Gc, NoKernelGoesWhileReadingItsUseFails) {
  publish_sample(archive, 0);
  const ScopedFault failing(
      {.path = write_use(encode_use({})), .error = EIO, .lasting = true, .call = "open"});
  EXPECT_THAT(collect(walk, {.max_size = 100}, 1ms).kernels, IsEmpty());
  EXPECT_THAT(messages_of(walk), ElementsAre(HasSubstr("no kernel is removed"), HasSubstr("Input/output")));
}

TEST_F(Gc, OnAFullDiskFreesWhatItCanAndSaysWhatItNeeds) {
  backdate(publish_sample(archive, 0), 24h * 100);
  publish_sample(archive, 1);
  pack_up(archive);
  backdate(publish_sample(archive, 2), 24h * 100);
  const ScopedFault full({.path = ".tmp", .error = EDQUOT, .lasting = true, .call = "pwrite"});
  EXPECT_THAT(collect(walk, Month, 1ms).kernels, ElementsAre(digest_of(2)));
  EXPECT_THAT(messages_of(walk), ElementsAre(HasSubstr("the new pack needs 2.")));
  EXPECT_THAT(collect_in(archive, {.max_size = 0}).kernels, SizeIs(2));
  EXPECT_THAT(files_in(archive), IsEmpty());
}

}  // namespace
}  // namespace jitcast::test
