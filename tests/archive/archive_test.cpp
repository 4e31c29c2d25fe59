#include "archive/archive.hpp"

#include <sys/resource.h>

#include <thread>

#include "base/encoding.hpp"
#include "options/config.hpp"
#include "support/command.hpp"
#include "support/kernels.hpp"
#include "support/samples.hpp"

namespace jitcast::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Entries : public WithArchive {
 protected:
  /// Publishes `storing(1)` and returns its file.
  fs::path publish() {
    fs::remove_all(dir / "archive");
    fingerprint = get_anew(storing(1)).artifact().fingerprint();
    return entry_in(dir / "archive");
  }

  void expect_recompiled(const std::string& why) {
    warnings.clear();
    testing::internal::CaptureStderr();
    const Result result = get_anew(storing(1));
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    EXPECT_EQ(stored_value(result), 1);
    EXPECT_EQ(result.origin(), Origin::Compiled);
    EXPECT_EQ(get_anew(storing(1)).origin(), Origin::Archive);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr(why)));
  }

  std::string fingerprint;
};

TEST_F(Entries, FileHasAUniqueNameUnderItsPrefix) {
  const fs::path first = publish();
  EXPECT_EQ(first.parent_path(), dir / "archive/loose" / fingerprint.substr(0, 2));
  EXPECT_THAT(first.filename(), testing::MatchesRegex(fingerprint + "\\.[0-9a-f]{24}\\.h5"));
  EXPECT_NE(publish(), first);
}

TEST_F(Entries, Hdf5ToolsReadTheSameBytes) {
  if (run({"h5dump", "--version"}).status != 0) GTEST_SKIP() << "h5dump is not installed";
  const fs::path file = publish();
  EXPECT_EQ(run({"h5dump", "-d", "/image", "-b", "LE", "-o", dir / "image", file}).status, 0);
  EXPECT_EQ(read(dir / "image"), bytes_of(get_anew(storing(1)).artifact()));
  EXPECT_THAT(run({"h5dump", "-d", "/about", "-d", "/inputs", "-d", "/log", file}).out,
              testing::AllOf(HasSubstr(fingerprint), HasSubstr("-DVALUE=1")));
}

TEST_F(Entries, HeaderIsLaidOutAsSpecified) {
  const std::string bytes = read(publish());
  const auto number = [&](std::size_t at) { return decode<std::uint64_t>(bytes.substr(at)); };
  EXPECT_EQ(bytes.substr(0, 8), "JITCAST\n");
  EXPECT_EQ(number(8), 1U);
  EXPECT_EQ((Digest{number(16), number(24)}).hex(), fingerprint);
  EXPECT_EQ(number(32), bytes.size());
  EXPECT_EQ((Digest{number(40), number(48)}), Digest::of(bytes.substr(512)));
  EXPECT_EQ(bytes.substr(number(56), number(64)), bytes_of(get_anew(storing(1)).artifact()));
  EXPECT_THAT(bytes.substr(number(88), number(96)), testing::StartsWith("{\"format\":1,"));
  EXPECT_THAT(bytes.substr(number(104), number(112)), testing::StartsWith("{\"source\":"));
  EXPECT_EQ((Digest{number(496), number(504)}), Digest::of(bytes.substr(0, 496)));
  EXPECT_EQ(bytes.substr(513, 3), "HDF");
}

TEST_F(Entries, EmptiedEntryIsRecompiled) {
  fs::resize_file(publish(), 0);
  expect_recompiled("is damaged");
}

TEST_F(Entries, TruncatedEntryIsRecompiled) {
  const fs::path file = publish();
  fs::resize_file(file, fs::file_size(file) - 1);
  expect_recompiled("is damaged");
}

TEST_F(Entries, EntryThatGrewIsRecompiledWithoutBeingRead) {
  fs::resize_file(publish(), std::size_t{1} << 40U);
  expect_recompiled("is damaged");
}

TEST_F(Entries, BitFlippedEntryIsRecompiled) {
  const fs::path file = publish();
  std::string bytes = read(file);
  bytes.at(bytes.find("st.global")) ^= 1;
  write(file, bytes);
  expect_recompiled("is damaged");
}

TEST_F(Entries, EntryUnderAnotherKernelsNameIsRecompiled) {
  get_anew(storing(2));
  const std::string other = read(entry_in(dir / "archive"));
  write(publish(), other);
  expect_recompiled("is damaged: it holds");
}

TEST_F(Entries, NoFlipOrCutAtAnyOffsetIsAccepted) {
  std::string bytes = read(publish());
  const auto expected = decode<Fingerprint>(bytes.substr(16));
  EXPECT_NO_THROW(decode_entry(bytes, expected));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    ASSERT_THROW(decode_entry(bytes.substr(0, at), expected), BadFile) << at;
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at % 8)));
    ASSERT_THROW(decode_entry(flipped, expected), BadFile) << at;
  }
}

TEST_F(Entries, NewerFormatIsSkippedAndKept) {
  const fs::path file = publish();
  make_newer(file);
  const std::string bytes = read(file);
  expect_recompiled("has format 2");
  EXPECT_EQ(read(file), bytes);
}

TEST_F(Entries, HalfWrittenAndForeignFilesAreIgnored) {
  const fs::path file = publish();
  write(file.parent_path() / "notes.txt", "");
  fs::rename(file, fs::path(file).replace_extension(".tmp"));
  Warnings troubles;
  EXPECT_THAT(Archive(dir / "archive").list("", troubles), IsEmpty());
  EXPECT_EQ(get_anew(storing(1)).origin(), Origin::Compiled);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Entries, ArchiveThatCannotExistCostsOneWarning) {
  write(dir / "archive", "a file");
  Cache cache(settings());
  for (int value = 1; value <= 3; ++value) EXPECT_EQ(stored_value(cache.get(storing(value))), value);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr(dir / "archive")));
}

TEST_F(Entries, FailedWriteLeavesNoFile) {
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1000, before.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const Result result = get_anew(storing(1));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_EQ(stored_value(result), 1);
  EXPECT_THAT(files_in(dir / "archive"), IsEmpty());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("File too large")));
}

TEST_F(Entries, ReadersBesideWritersSeeWholeEntriesOrNone) {
  const Archive archive(dir / "archive");
  const auto work = [&] {
    for (std::uint64_t index = 0; index < 40; ++index) {
      const ArtifactData artifact{{index << 56U, index},
                                  "k",
                                  "sm_90",
                                  Output::Cubin,
                                  std::string(100'000, static_cast<char>(index)),
                                  {},
                                  {},
                                  {}};
      Warnings troubles;
      if (!archive.find(artifact.fingerprint, troubles)) archive.publish(artifact, "{}", troubles);
      EXPECT_TRUE(archive.find(artifact.fingerprint, troubles).value_or(Entry{}).artifact.image ==
                  artifact.image);
      EXPECT_EQ(troubles.first, Warnings().first);
    }
  };
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) thread = std::jthread(work);
}

TEST_F(Entries, DefaultArchiveIsPrivateToTheUser) {
  const ScopedVariable archive("JITCAST_ARCHIVE", nullptr);
  const ScopedVariable cache_home("XDG_CACHE_HOME", nullptr);
  const ScopedVariable home("HOME", dir.path().c_str());
  Cache().get(storing(1));
  EXPECT_EQ(files_in(dir / ".cache/jitcast").size(), 1U);
  EXPECT_EQ(fs::status(dir / ".cache/jitcast").permissions(), fs::perms::owner_all);

  fs::permissions(dir / ".cache/jitcast", fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(Cache({.on_warning = settings().on_warning}).get_all({storing(1)})[0].origin(), Origin::Compiled);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("other users can write to it")));

  const ScopedVariable xdg("XDG_CACHE_HOME", "/xdg");
  EXPECT_EQ(Folder({}).path(), "/xdg/jitcast");
  const ScopedVariable named("JITCAST_ARCHIVE", "/named");
  EXPECT_EQ(Folder(Config::load().settings.archive).path(), "/named");
  EXPECT_EQ(Folder(Config::load({.archive = "/set"}).settings.archive).path(), "/set");
}

}  // namespace
}  // namespace jitcast::test
