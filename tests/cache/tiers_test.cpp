#include "support/faults.hpp"
#include "support/kernels.hpp"
#include "support/samples.hpp"

namespace jitcast::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Tiered : public WithArchive {
 protected:
  Result get(int value) {
    Settings all = settings();
    all.local_archive = dir / "local";
    all.site_archives = {dir / "site 1", dir / "site 2"};
    return Cache(all).get_all({storing(value)}).front();
  }

  /// Returns when it was compiled, which tells this copy from others.
  double put(const std::string& archive, int value) {
    return Cache({.archive = dir / archive}).get(storing(value)).provenance().started;
  }

  void SetUp() override {
    put("site 1", 100);
    put("site 2", 100);
  }
};

TEST_F(Tiered, SearchedFromLocalToSite) {
  for (const char* archive : {"site 2", "site 1", "archive", "local"}) {
    fs::remove_all(dir / "local");
    const double compiled = put(archive, 1);
    EXPECT_EQ(get(1).artifact().provenance().started, compiled) << archive;
  }
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Tiered, CompileFillsTheLocalAndTheSharedArchive) {
  EXPECT_EQ(get(1).origin(), Origin::Compiled);
  for (const char* archive : {"local", "archive", "site 1", "site 2"})
    EXPECT_THAT(files_in(dir / archive), SizeIs(1));
}

TEST_F(Tiered, SiteHitIsCopiedToTheNodeAlone) {
  const std::vector<fs::path> site = files_in(dir / "site 1");
  EXPECT_EQ(get(100).origin(), Origin::Archive);
  EXPECT_EQ(files_in(dir / "site 1"), site);
  EXPECT_THAT(files_in(dir / "local"), SizeIs(1));
  EXPECT_FALSE(fs::exists(dir / "archive"));
}

TEST_F(Tiered, LocalHitCostsTheSharedArchiveOneCallAndCountsAsUseThere) {
  get(1);
  backdate(entry_in(dir / "archive"), 24h * 100);
  get(1);
  {
    const ScopedFault counting({.path = dir / "archive", .at = -1});
    EXPECT_EQ(stored_value(get(1)), 1);
    EXPECT_EQ(ScopedFault::calls(), 1);
  }
  EXPECT_THAT(collect_in(dir / "archive", {.older_than = 24h}).kernels, IsEmpty());
}

TEST_F(Tiered, DamagedLocalCopyIsReplacedFromTheSharedArchive) {
  get(1);
  flip_bit(entry_in(dir / "local"), 1500);
  for (int job = 0; job < 2; ++job) EXPECT_EQ(get(1).origin(), Origin::Archive);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("is damaged")));
}

TEST_F(Tiered, UnusableLocalArchiveCostsAWarning) {
  write(dir / "local", "a file");
  EXPECT_EQ(stored_value(get(1)), 1);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr(dir / "local")));
  EXPECT_THAT(files_in(dir / "archive"), SizeIs(1));
}

TEST_F(Tiered, TroubleInOneHidesNoneInAnother) {
  fs::remove_all(dir / "site 1");
  for (const char* archive : {"local", "archive", "site 1"}) write(dir / archive, "a file");
  EXPECT_EQ(stored_value(get(1)), 1);
  EXPECT_THAT(warnings, testing::UnorderedElementsAre(HasSubstr(dir / "archive"), HasSubstr(dir / "local"),
                                                      HasSubstr(dir / "site 1")));
}

TEST_F(Tiered, SettingsCanSwitchOffThoseOfTheEnvironment) {
  const ScopedVariable local("JITCAST_LOCAL_ARCHIVE", (dir / "site 1").c_str());
  const ScopedVariable sites("JITCAST_SITE_ARCHIVES", (dir / "site 2").c_str());
  Settings alone = settings();
  alone.local_archive = alone.archive;
  alone.site_archives = {""};
  EXPECT_EQ(Cache(alone).get_all({storing(100)})[0].origin(), Origin::Compiled);
}

TEST_F(Tiered, MissingSiteArchiveCostsAWarning) {
  fs::remove_all(dir / "site 2");
  EXPECT_EQ(stored_value(get(1)), 1);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("site 2 does not exist")));
}

TEST_F(Tiered, EnvironmentNamesThemToo) {
  put("site 2", 1);
  const ScopedVariable local("JITCAST_LOCAL_ARCHIVE", (dir / "local").c_str());
  const ScopedVariable sites("JITCAST_SITE_ARCHIVES",
                             ((dir / "site 1::").native() + (dir / "site 2").native()).c_str());
  EXPECT_EQ(get_anew(storing(1)).origin(), Origin::Archive);
  EXPECT_THAT(files_in(dir / "local"), SizeIs(1));
}

TEST_F(Tiered, UnusableLeaseCostsAWarning) {
  int value = 0;
  for (const char* lease : {"2", "0.5s", "1min", "soon", "0", "2h"}) {
    const ScopedVariable variable("JITCAST_LEASE", lease);
    EXPECT_TRUE(get_anew(storing(++value)).ok());
  }
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("=soon is not"), HasSubstr("=0 is not"), HasSubstr("=2h is not")));
}

TEST_F(Tiered, NoFileStaysOpenBetweenCalls) {
  const auto open_files = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  for (const int value : {1, 2}) put("archive", value);
  pack_up(dir / "archive");
  const auto before = open_files();
  Cache cache(settings());
  cache.get(storing(1));
  EXPECT_EQ(open_files(), before);
  EXPECT_EQ(cache.get_all({storing(2)})[0].origin(), Origin::Archive);
  EXPECT_EQ(open_files(), before);
}

}  // namespace
}  // namespace jitcast::test
