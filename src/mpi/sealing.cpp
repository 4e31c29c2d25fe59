#include "mpi/sealing.hpp"

#include <numeric>
#include <utility>

#include "core/encoding.hpp"
#include "mpi/groups.hpp"
#include "mpi/mounts.hpp"

namespace jitcast::mpi {
namespace {

/// Stops a seal at a shared path that this node has not seen. Not a std::exception: it is no failure.
struct Deferred {
  FileCache::Key key;
};

struct Waiting {
  FileCache::Key key;
  std::vector<std::size_t> asks;
};

}  // namespace

std::vector<Sealed> seal_together(Engine& engine, Channel& leaders, const std::vector<const Ask*>& asks) {
  const Mounts mounts = leaders.size() > 1 && !asks.empty() ? Mounts::read() : Mounts("");
  const auto network_of = [&](const FileCache::Key& key) {
    return mounts.network_of(FileCache::path_of(key));
  };
  std::vector<Sealed> sealed(asks.size());
  const auto seal = [&](std::size_t index, const FileCache::ReadHook& before_read) {
    sealed[index] = engine.seal(asks[index]->request, asks[index]->toolkit, before_read);
  };
  std::vector<std::size_t> pending(asks.size());
  std::iota(pending.begin(), pending.end(), 0);

  // Of the leaders that stop at one path, the lowest seals to the end and passes on all that it read. The
  // others nearly always need just those files, so the second round is usually the last.
  for (;;) {
    std::map<Digest, Waiting> waiting;
    std::vector<Digest> paths;
    for (const std::size_t index : std::exchange(pending, {})) {
      try {
        seal(index, [&](const FileCache::Key& key) {
          if (!network_of(key).empty()) throw Deferred{key};
        });
      } catch (const Deferred& deferred) {
        paths.push_back(digest_of(deferred.key, network_of(deferred.key)));
        waiting.try_emplace(paths.back(), Waiting{deferred.key, {}}).first->second.asks.push_back(index);
      }
    }
    std::uint64_t most_waiting = waiting.size();
    leaders.all_reduce({&most_waiting, 1}, MPI_MAX);
    if (most_waiting == 0) return sealed;

    Groups groups(leaders, paths);
    Groups::Values files;
    for (const auto& [path, group] : waiting) {
      if (!groups.is_root(path)) continue;
      // The receiver may have another filesystem where this node has one, so each part names its own.
      std::map<std::string, std::vector<FileCache::Key>> read;
      read[std::string(network_of(group.key))].push_back(group.key);
      for (const std::size_t index : group.asks) {
        seal(index, [&](const FileCache::Key& key) {
          if (const std::string_view network = network_of(key); !network.empty())
            read[std::string(network)].push_back(key);
        });
      }
      if (groups.of(path).size == 1) continue;
      std::map<std::string, std::string> parts;
      for (const auto& [network, keys] : read) parts[network] = engine.files().publish(keys);
      files[path] = encode(parts);
    }
    for (const auto& [path, bytes] : groups.spread(std::move(files))) {
      if (groups.is_root(path)) continue;
      for (const auto& part : decode<std::map<std::string, std::string>>(bytes)) {
        engine.files().adopt(part.second,
                             [&](const FileCache::Key& key) { return network_of(key) == part.first; });
      }
      pending.insert(pending.end(), waiting.at(path).asks.begin(), waiting.at(path).asks.end());
    }
  }
}

}  // namespace jitcast::mpi
