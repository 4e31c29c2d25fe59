#include "mpi/configuration.hpp"

#include "base/encoding.hpp"
#include "mpi/groups.hpp"
#include "mpi/mounts.hpp"

namespace jitcast::mpi {
namespace {

void read_together(Channel& leaders, std::vector<ConfigFile>& files) {
  const Mounts mounts = leaders.size() > 1 ? Mounts::read() : Mounts("");
  std::vector<Digest> keys;
  for (const ConfigFile& file : files) {
    const std::string_view network = mounts.network_of(file.path);
    keys.push_back(digest_of(file, network, network.empty() ? leaders.rank() : 0));
  }
  Groups groups(leaders, keys);
  Groups::Values values;
  for (std::size_t at = 0; at < files.size(); ++at) {
    if (!groups.is_root(keys[at])) continue;
    files[at].read();
    values[keys[at]] = encode(files[at]);
  }
  values = groups.spread(std::move(values));
  for (std::size_t at = 0; at < files.size(); ++at) files[at] = decode<ConfigFile>(values.at(keys[at]));
}

/// Blocking, as the rest of a cache's set-up is: no compile runs yet, and the ranks have just met.
void broadcast(const Channel& node, std::string& bytes) {
  int size = static_cast<int>(bytes.size());
  check(MPI_Bcast(&size, 1, MPI_INT, 0, node.comm()));
  bytes.resize(static_cast<std::size_t>(size));
  check(MPI_Bcast(bytes.data(), size, MPI_BYTE, 0, node.comm()));
}

}  // namespace

std::vector<ConfigFile> read_config_files(Topology& topology) {
  std::vector<ConfigFile> files = ConfigFile::of_this_process();
  std::string bytes;
  if (topology.leaders) {
    read_together(*topology.leaders, files);
    bytes = encode(files);
  }
  broadcast(topology.node, bytes);
  const auto leaders_files = decode<std::vector<ConfigFile>>(bytes);
  for (std::size_t at = 0; at < files.size(); ++at) {
    if (files[at].path == leaders_files[at].path && files[at].named_by == leaders_files[at].named_by) {
      files[at] = leaders_files[at];
    } else {
      files[at].read();
    }
  }
  return files;
}

}  // namespace jitcast::mpi
