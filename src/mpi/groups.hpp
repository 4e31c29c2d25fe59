#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "mpi/channel.hpp"

namespace jitcast::mpi {

/// An edge of a group's tree. A value crosses the edges of later rounds first.
struct Edge {
  int peer = -1;
  int round = 0;

  static auto fields(auto& self) { return std::tie(self.peer, self.round); }
};

/// A rank's place among the ranks that gave one key.
struct Membership {
  int root = 0;  ///< The lowest of them.
  std::uint32_t size = 1;
  std::uint32_t position = 0;  ///< Each member has its own, below `size`; the root has 0.
  Edge parent{};
  std::vector<Edge> children{};

  static auto fields(auto& self) {
    return std::tie(self.root, self.size, self.position, self.parent, self.children);
  }
};

/// For each key, a tree of the ranks that gave it, of depth at most log2(ranks) + 1.
///
/// Keys travel through a hypercube towards the corner that their bits name, and merge where they meet. No
/// rank sees more than its share of the distinct keys. The tree depends on the members and not on the key,
/// so keys that all ranks gave share one binomial tree, and one message on each edge.
class Groups {
 public:
  using Values = std::map<Digest, std::string>;

  /// Collective.
  Groups(Channel& channel, const std::vector<Digest>& keys);

  [[nodiscard]] const Membership& of(const Digest& key) const { return memberships_.at(key); }
  [[nodiscard]] bool is_root(const Digest& key) const { return of(key).root == channel_.rank(); }

  /// Collective. Takes a value for each key that this rank is the root of, and returns one for each of its
  /// keys.
  Values spread(Values values);

 private:
  Channel& channel_;
  int rounds_ = 1;
  std::map<Digest, Membership> memberships_;
};

}  // namespace jitcast::mpi
