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

/// Published observations, by their filesystem: a receiver may have another one in the same place.
using SharedFiles = std::map<std::string, std::string>;

class NodeSealer {
 public:
  NodeSealer(Engine& engine, const std::vector<const Ask*>& asks, Mounts mounts)
      : engine_(engine), asks_(asks), mounts_(std::move(mounts)), sealed_(asks.size()) {}

  /// Seals those of `indexes` that need no new shared path. Returns the others, by the path that they need.
  std::map<Digest, Waiting> seal_with_what_is_known(const std::vector<std::size_t>& indexes) {
    std::map<Digest, Waiting> waiting;
    for (const std::size_t index : indexes) {
      try {
        seal(index, [&](const FileCache::Key& key) {
          if (!network_of(key).empty()) throw Deferred{key};
        });
      } catch (const Deferred& deferred) {
        Waiting& group = waiting[digest_of(deferred.key, network_of(deferred.key))];
        group.key = deferred.key;
        group.asks.push_back(index);
      }
    }
    return waiting;
  }

  /// Seals `group` to the end. Returns the shared files that it read, if others want them.
  SharedFiles seal_by_reading(const Waiting& group, bool for_others) {
    std::map<std::string, std::vector<FileCache::Key>> read{{network_of(group.key), {group.key}}};
    for (const std::size_t index : group.asks) {
      seal(index, [&](const FileCache::Key& key) { read[network_of(key)].push_back(key); });
    }
    SharedFiles files;
    for (const auto& [network, keys] : read) {
      if (for_others && !network.empty()) files[network] = engine_.files().publish(keys);
    }
    return files;
  }

  void adopt(const SharedFiles& files) {
    for (const auto& part : files) {
      engine_.files().adopt(part.second,
                            [&](const FileCache::Key& key) { return network_of(key) == part.first; });
    }
  }

  std::vector<Sealed> take() { return std::move(sealed_); }

 private:
  [[nodiscard]] std::string network_of(const FileCache::Key& key) const {
    return std::string(mounts_.network_of(FileCache::path_of(key)));
  }

  void seal(std::size_t index, const FileCache::ReadHook& before_read) {
    sealed_[index] = engine_.seal(asks_[index]->snapshot, asks_[index]->toolkit, before_read);
  }

  Engine& engine_;
  const std::vector<const Ask*>& asks_;
  Mounts mounts_;
  std::vector<Sealed> sealed_;
};

}  // namespace

std::vector<Sealed> seal_together(Engine& engine, Channel& leaders, const std::vector<const Ask*>& asks) {
  NodeSealer sealer(engine, asks, leaders.size() > 1 && !asks.empty() ? Mounts::read() : Mounts(""));
  std::vector<std::size_t> pending(asks.size());
  std::iota(pending.begin(), pending.end(), 0);

  // Of the leaders that stop at one path, the lowest seals to the end and passes on all that it read. The
  // others nearly always need just those files, so the second round is usually the last.
  for (;;) {
    const std::map<Digest, Waiting> waiting = sealer.seal_with_what_is_known(std::exchange(pending, {}));
    if (!leaders.any(!waiting.empty())) return sealer.take();

    std::vector<Digest> paths;
    paths.reserve(waiting.size());
    for (const auto& [path, group] : waiting) paths.push_back(path);
    Groups groups(leaders, paths);
    Groups::Values files;
    for (const auto& [path, group] : waiting) {
      if (groups.is_root(path)) files[path] = encode(sealer.seal_by_reading(group, groups.of(path).size > 1));
    }
    for (const auto& [path, bytes] : groups.spread(std::move(files))) {
      if (groups.is_root(path)) continue;
      sealer.adopt(decode<SharedFiles>(bytes));
      pending.insert(pending.end(), waiting.at(path).asks.begin(), waiting.at(path).asks.end());
    }
  }
}

}  // namespace jitcast::mpi
