#pragma once

// Artifacts that need no compiler, for tests of the archive alone.

#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "archive/archive.hpp"
#include "archive/upkeep/gc.hpp"
#include "support/scratch.hpp"

namespace jitcast::test {

/// Its image is about `size` bytes that depend on `number`.
ArtifactData sample(int number, std::size_t size = 1000);

/// Returns the loose file, or nothing if a packer has taken it already.
fs::path publish_sample(const fs::path& archive, int number, std::size_t size = 1000);
/// Those from `first` up to, and without, `end`.
void publish_samples(const fs::path& archive, int first, int end);
std::set<int> numbers(int first, int end);
/// Which of the samples below `end` a new reader finds. A wrong byte fails the test.
std::set<int> samples_in(const fs::path& archive, int end);

/// Both expect no finding. Returns the packs.
std::vector<fs::path> pack_up(const fs::path& archive);
upkeep::Collected collect_in(const fs::path& archive, const upkeep::Limits& limits = {});
/// The messages of `verify`.
std::vector<std::string> problems_in(const fs::path& archive, bool repair = false);
std::vector<std::string> messages_of(const upkeep::Walk& walk);

/// Sets when it was last written. A file that is gone stays so.
void backdate(const fs::path& file, std::chrono::hours age);
void flip_bit(const fs::path& file, std::size_t offset);
/// Gives an entry or a pack format 2.
void make_newer(const fs::path& file);

}  // namespace jitcast::test
