// Readers, writers, jobs, packers and collectors on one archive.

#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "base/clock.hpp"
#include "base/encoding.hpp"
#include "base/environment.hpp"
#include "shared/fixture.hpp"

namespace jitcast::test {
namespace {

constexpr int Keepers = 400;
#ifdef __SANITIZE_ADDRESS__
constexpr auto Tick = 20ms;  // The readers are so much slower that they could not keep up with the writers.
#else
constexpr auto Tick = 1ms;
#endif
constexpr std::chrono::seconds Spell{10};
constexpr upkeep::Limits Month{.older_than = 24h * 30};

int setting(const char* name, int otherwise) {
  return variable(name).empty() ? otherwise : std::stoi(variable(name));
}

struct Progress {
  std::array<std::atomic<bool>, Keepers> published;
  std::array<std::atomic<int>, 8> rounds;  ///< Of each role.
  std::atomic<bool> over;
};

class Soak : public SharedArchive {
 protected:
  using Role = void (Soak::*)(int, std::mt19937&);

  /// A keeper, which nothing may remove, and an old sample for the collectors.
  void write(int client, std::mt19937& random) {
    const int number = static_cast<int>(random() % Keepers);
    publish_sample(archive(client), number, 100 + random() % 20'000);
    progress->published.at(static_cast<std::size_t>(number)) = true;
    backdate(publish_sample(archive(client), Keepers + number), 24h * 100);
    std::this_thread::sleep_for(20 * Tick);
  }

  void read(int client, std::mt19937& random) {
    const Archive reader(archive(client));
    for (int tried = 0; tried < 20; ++tried) {
      const std::size_t number = random() % (std::size_t{2} * Keepers);
      const bool must_exist = number < Keepers && progress->published.at(number);
      Warnings troubles;
      const std::optional<Entry> entry = reader.find(digest_of(static_cast<int>(number)), troubles);
      EXPECT_TRUE(entry || !must_exist) << number;
      EXPECT_EQ(troubles.first, Warnings().first);
      if (!entry) continue;
      EXPECT_TRUE(encode(entry->artifact) ==
                  encode(sample(static_cast<int>(number), entry->artifact.image.size())));
    }
  }

  void job(int client, std::mt19937& random) {
    const auto value = [&] { return static_cast<int>(1 + random() % 100); };
    run_job(settings(client, 500ms), {value(), value(), value()});
    EXPECT_THAT(warnings, IsEmpty());
  }

  void pack(int client, std::mt19937&) { pack_up(archive(client)); }
  void collect(int client, std::mt19937&) { collect_in(archive(client), Month); }
  void verify(int client, std::mt19937&) { EXPECT_THAT(problems_in(archive(client), true), IsEmpty()); }

  std::unique_ptr<Child> start(std::size_t index, Role role, std::uint64_t seed) {
    return std::make_unique<Child>([=, this] {
      std::mt19937 random(static_cast<std::uint32_t>(seed));
      while (!progress->over && !HasFailure()) {
        (this->*role)(static_cast<int>(index), random);
        ++progress->rounds.at(index);
        std::this_thread::sleep_for(random() % 20 * Tick);
      }
    });
  }

  void run(std::chrono::seconds length) {
    const std::vector<Role> roles{&Soak::write, &Soak::read, &Soak::job,     &Soak::job,
                                  &Soak::pack,  &Soak::pack, &Soak::collect, &Soak::verify};
    const int seed = setting("JITCAST_SOAK_SEED", 1);
    SCOPED_TRACE("JITCAST_SOAK_SEED=" + std::to_string(seed));
    std::mt19937 random(static_cast<std::uint32_t>(seed));
    std::vector<std::unique_ptr<Child>> children;
    children.reserve(roles.size());
    for (std::size_t index = 0; index < roles.size(); ++index)
      children.push_back(start(index, roles[index], random()));
    // In spells, or packers that are killed every second would never get through what piles up.
    for (const auto last = Clock::now() + length; Clock::now() < last && !HasFailure();) {
      for (const auto end = std::min(Clock::now() + Spell, last); Clock::now() < end && !HasFailure();) {
        std::this_thread::sleep_for(random() % 100 * 1ms);
        const std::size_t victim = random() % roles.size();
        children[victim]->signal(SIGKILL);
        EXPECT_EQ(children[victim]->wait(), Child::Killed);
        children[victim] = start(victim, roles[victim], random());
      }
      // Nobody hangs: each role gets through one more round.
      for (std::size_t index = 0; index < roles.size() && !HasFailure(); ++index) {
        const int before = progress->rounds.at(index);
        wait_until([&] { return progress->rounds.at(index) > before; });
      }
    }
    progress->over = true;
    for (const auto& child : children) EXPECT_EQ(child->wait(), 0);

    std::set<int> published;
    for (int number = 0; number < Keepers; ++number) {
      if (progress->published.at(static_cast<std::size_t>(number))) published.insert(number);
    }
    EXPECT_THAT(published, testing::Not(IsEmpty()));
    EXPECT_THAT(samples_in(archive(), Keepers), testing::IsSupersetOf(published));
    EXPECT_THAT(problems_in(archive(1)), IsEmpty());
  }

  InCommon<Progress> progress;
};

TEST_F(Soak, RandomKillsCauseNoWrongByteNoLossAndNoHang) { run(setting("JITCAST_SOAK_SECONDS", 10) * 1s); }

TEST_F(Soak, TwoPackersAndACollectorOnTheSameFilesLoseNothing) {
  for (int round = 0; round < 5; ++round) {
    publish_samples(archive(round), 20 * round, 20 * round + 20);
    for (int old = 100; old < 105; ++old) backdate(publish_sample(archive(round), old), 24h * 100);
    run_together(3, [&](int client) {
      if (client == round % 3) {
        collect_in(archive(client), Month);
      } else {
        pack_up(archive(client));
      }
    });
    EXPECT_EQ(samples_in(archive(round + 1), 100), numbers(0, 20 * round + 20));
  }
  const upkeep::Totals totals = collect_in(archive(), Month).totals;
  EXPECT_EQ(totals.kernels, 100U);
  EXPECT_EQ(totals.packs + totals.loose_files, 1U);
  EXPECT_THAT(problems_in(archive(1)), IsEmpty());
}

}  // namespace
}  // namespace jitcast::test
