#include "mpi/groups.hpp"

#include <bit>
#include <random>

#include "base/encoding.hpp"
#include "mpi/ranks.hpp"

namespace jitcast::test {
namespace {

class Messages : public OnRanks {
 protected:
  static MPI_Comm duplicate() {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    return comm;
  }

  static constexpr std::size_t Piece = 64;
  mpi::Channel channel{duplicate(), std::chrono::milliseconds(1), Piece};
};

TEST_F(Messages, LongOnesTravelInPieces) {
  for (const std::size_t size : {std::size_t{0}, Piece - 1, Piece, Piece + 1, 3 * Piece}) {
    channel.send((rank + 1) % ranks, mpi::Tag::Up, std::string(size, static_cast<char>(rank)));
    const int before = (rank + ranks - 1) % ranks;
    EXPECT_EQ(channel.receive(before, mpi::Tag::Up), std::string(size, char(before)));
    channel.flush();
  }
}

TEST_F(Messages, RandomGroupsGetTheirLowestMembersValue) {
  std::mt19937 random(7);
  std::map<Digest, std::vector<int>> members;
  std::vector<Digest> own;
  for (unsigned index = 0; index < 60; ++index) {
    const Digest key = digest_of(index);
    for (int other = 0; other < ranks; ++other) {
      if (random() % 6 > index % 6) continue;
      members[key].push_back(other);
      if (other == rank) own.push_back(key);
    }
  }

  mpi::Groups groups(channel, own);
  mpi::Groups::Values values;
  for (const Digest& key : own) {
    if (groups.is_root(key)) values[key] = key.hex() + std::to_string(rank);
  }
  values = groups.spread(values);
  EXPECT_EQ(values.size(), own.size());
  for (const auto& [key, group] : members) {
    std::size_t position_bit = 0;
    if (values.contains(key)) {
      const mpi::Membership& member = groups.of(key);
      EXPECT_EQ(values[key], key.hex() + std::to_string(group.front()));
      EXPECT_EQ(member.size, group.size());
      EXPECT_LE(member.children.size(), std::bit_width(unsigned(ranks)));
      position_bit = std::size_t{1} << member.position;
    }
    EXPECT_EQ(sum(position_bit), (std::size_t{1} << group.size()) - 1);
  }
}

using LargeMessages = OnRanks;

// On two ranks.
TEST_F(LargeMessages, MayExceedTheRangeOfAnMpiCount) {
  constexpr std::size_t Size = (std::size_t{1} << 31U) + 12'345;
  if (static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) < 8 * Size)
    GTEST_SKIP() << "this needs 16 GiB of memory";
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  mpi::Channel channel(comm, std::chrono::milliseconds(1));
  if (rank == 0) {
    std::string bytes(Size, 'x');
    bytes.replace(Size - 3, 3, "end");
    channel.send(1, mpi::Tag::Down, std::move(bytes));
    channel.flush();
  } else {
    const std::string bytes = channel.receive(0, mpi::Tag::Down);
    EXPECT_EQ(bytes.size(), Size);
    EXPECT_TRUE(bytes.ends_with("xend"));
    EXPECT_EQ(bytes.find('\0'), std::string::npos);
  }
}

}  // namespace
}  // namespace jitcast::test
