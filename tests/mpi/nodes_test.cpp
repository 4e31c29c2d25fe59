// These run on several hosts of tests/cluster.

#include <unistd.h>

#include <array>
#include <cstdlib>

#include "mpi/ranks.hpp"

namespace jitcast::test {
namespace {

fs::path cluster() {
  const char* folder = std::getenv("CLUSTER");
  return folder != nullptr ? folder : "/run this through tests/cluster";
}

class Nodes : public OnRanks {
 protected:
  explicit Nodes(const fs::path& parent = fs::temp_directory_path()) : OnRanks(parent) {
    std::array<char, 64> host{};
    gethostname(host.data(), host.size());
    node = host[1] - '0';
  }

  /// Each node that passes a text has it under one path. Every rank of a node writes the same bytes.
  fs::path write_on_node(const std::string& name, const std::string& text) const {
    barrier();
    if (!text.empty()) write(local / name, text);
    barrier();
    return local / name;
  }

  int node = 0;
  fs::path local = cluster() / "local" / dir.filename();
};

TEST_F(Nodes, FilesThatDifferUnderOnePathGiveEachItsOwnCode) {
  write_on_node("v.h", "#define VALUE " + std::to_string(1 + node % 2));
  const Request request = from_file(write_once(dir / "k.cu", "#include <v.h>\n" + StoresValue))
                              .include_dir(local)
                              .output(Output::Ptx);
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  EXPECT_EQ(stored_value(cache.get_all({request})[0]), 1 + node % 2);
  EXPECT_EQ(sum(cache.counters().compiles), 2);
}

TEST_F(Nodes, SourceMissingOnOneNodeFailsOnlyThere) {
  for (const int lacking : {1, 3}) {
    const std::string name = std::to_string(lacking) + ".cu";
    const Request request = from_file(write_on_node(name, node == lacking ? "" : StoresValue))
                                .define("VALUE", 1)
                                .output(Output::Ptx);
    mpi::Cache cache(MPI_COMM_WORLD, settings());
    const auto results = cache.get_all(std::vector{request, storing(2)});
    EXPECT_THAT(error_of(results[0]), HasSubstr(node == lacking ? name + ": no such file" : "succeeded"));
    EXPECT_EQ(stored_value(results[1]), 2);
    write_on_node(name, StoresValue);
    EXPECT_EQ(stored_value(cache.get_all({request})[0]), 1);
  }
}

TEST_F(Nodes, NodeLocalArchiveIsWarmTheSecondTime) {
  Settings chosen = settings();
  chosen.archive = local / "archive";
  for (const std::size_t compiles : {4U, 0U}) {
    mpi::Cache cache(MPI_COMM_WORLD, chosen);
    EXPECT_EQ(stored_value(cache.get_all(std::vector{storing(1), storing(2), storing(3), storing(4)})[3]), 4);
    EXPECT_EQ(sum(cache.counters().compiles), compiles);
    EXPECT_LE(cache.counters().compiles, 2U);
  }
}

class SharedFilesystem : public Nodes {
 protected:
  SharedFilesystem() : Nodes(cluster() / "shared") {}
};

TEST_F(SharedFilesystem, SharedFilesMayLeadToLocalOnes) {
  write_on_node("linked.h", node == 1 ? "" : "#define VALUE " + std::to_string(node));
  write_on_node("picks.h", node == 4 ? "#include <only4.h>\n" : "\n");
  write_once(dir / "only4.h", "#undef VALUE\n#define VALUE 44\n");
  if (rank == 0) fs::create_symlink(local / "linked.h", dir / "link.h");
  write_once(dir / "k.cu",
             "#if __has_include(\"link.h\")\n#include \"link.h\"\n#else\n#define VALUE 11\n#endif\n#include "
             "<picks.h>\n" +
                 StoresValue);
  const Request request = from_file(dir / "k.cu").include_dir(local).include_dir(dir).output(Output::Ptx);
  EXPECT_EQ(stored_value(mpi::Cache(MPI_COMM_WORLD, settings()).get_all({request})[0]),
            node == 1 || node == 4 ? node * 11 : node);
}

TEST_F(SharedFilesystem, FixOfAFileThatAnotherNodePassedOnIsSeen) {
  const Request request = from_file(write_once(dir / "k.cu", StoresValue)).output(Output::Ptx);
  mpi::Cache cache(MPI_COMM_WORLD, settings());
  const auto first = cache.get_all(std::vector{node == 1 ? request : Request(request).define("VALUE", 1)});
  EXPECT_EQ(first[0].ok(), node != 1);
  write_once(dir / "k.cu", "#define VALUE 2\n" + StoresValue);
  EXPECT_EQ(stored_value(cache.get_all({request})[0]), 2);
}

TEST_F(SharedFilesystem, WhatOneClientPublishedAnotherFindsAtOnce) {
  for (int value = 1; value <= 3; ++value) {
    // A caching client remembers this failed look-up.
    const std::string fingerprint = Cache({.archive = local / "own"}).get(storing(value)).fingerprint();
    if (node != 1) {
      EXPECT_FALSE(fs::exists(dir / "archive/loose" / fingerprint.substr(0, 2) / "absent"));
    }
    barrier();
    if (rank == 0) Cache(settings()).get(storing(value));
    barrier();
    EXPECT_EQ(Cache(settings()).get_all(std::vector{storing(value)})[0].origin(), Origin::Archive);
  }
  EXPECT_EQ(sum(warnings.size()), 0);
}

TEST_F(SharedFilesystem, FolderThatAnotherClientJustMadeCanBeWritten) {
  EXPECT_FALSE(fs::exists(dir / "archive"));
  barrier();
  if (rank == 0) Cache(settings()).get(storing(100));
  barrier();
  Cache(settings()).get(storing(rank + 1));
  EXPECT_THAT(warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace jitcast::test
