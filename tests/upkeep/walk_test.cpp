#include "archive/upkeep/walk.hpp"

#include <gmock/gmock.h>

#include "support/samples.hpp"

namespace jitcast::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Touring : public testing::Test {
 protected:
  /// Returns the names that it visits. `meanwhile` runs at each.
  std::vector<std::string> visit_all(const std::function<void(const std::string&)>& meanwhile) {
    const Folder folder(dir / "archive");
    upkeep::Walk walk(folder);
    std::vector<std::string> visited;
    const auto any = [](std::string_view) { return true; };
    walk.each_file("used", any, [&](const upkeep::Listed& file) {
      meanwhile(visited.emplace_back(fs::path(file.name).filename()));
    });
    EXPECT_THAT(messages_of(walk), IsEmpty());
    return visited;
  }

  Scratch dir;
  fs::path used = dir / "archive/used";
};

TEST_F(Touring, EndsWhileJobsKeepAddingFiles) {
  write(used / "a", "");
  EXPECT_THAT(visit_all([&](const std::string& name) { write(used / (name + "a"), ""); }),
              ElementsAre("a", "aa"));
}

TEST_F(Touring, EndsWhileAMergeKeepsRemovingWhatItHasSeen) {
  write(used / "a", "");
  EXPECT_THAT(visit_all([&](const std::string& name) { fs::rename(used / name, used / (name + "a")); }),
              testing::SizeIs(4));
}

TEST_F(Touring, FollowsAFileThroughOneMergeAfterAnother) {
  for (const char* name : {"a", "b"}) write(used / name, "");
  const auto merge = [&](const std::string& name) {
    if (name == "a") {
      fs::rename(used / "b", used / "d");
      write(used / "c", "");
    }
    if (name == "c") fs::rename(used / "d", used / "e");
  };
  EXPECT_THAT(visit_all(merge), ElementsAre("a", "c", "e"));
}

TEST_F(Touring, FollowsAFileThatCameAndWentBetweenListings) {
  write(used / "a", "");
  const auto merge = [&](const std::string& name) {
    if (name == "a") {
      for (const char* added : {"b", "c"}) write(used / added, "");
    }
    if (name == "b") fs::rename(used / "c", used / "d");
  };
  EXPECT_THAT(visit_all(merge), ElementsAre("a", "b", "d"));
}

}  // namespace
}  // namespace jitcast::test
