#include "mpi/groups.hpp"

#include <bit>
#include <set>

#include "base/encoding.hpp"

namespace jitcast::mpi {
namespace {

/// Those ranks of one block of the hypercube that gave a key.
struct Askers {
  int first = 0;
  std::uint32_t count = 0;

  static auto fields(auto& self) { return std::tie(self.first, self.count); }
};

using Held = std::map<Digest, Askers>;
using Places = std::map<Digest, Membership>;

/// One exchange with one partner, remembered so that the way back can undo it.
struct Hop {
  int partner = 0;
  int round = 0;
  bool sends = false;
  bool receives = false;
  Held kept{};
  Held received{};
};

/// Round 0 folds the ranks past the largest power of two into the hypercube. Round r crosses its bit r - 1.
std::vector<Hop> route(int rank, int size) {
  const int corners = static_cast<int>(std::bit_floor(static_cast<unsigned>(size)));
  if (rank >= corners) return {{rank - corners, 0, true, false}};
  std::vector<Hop> hops;
  if (rank + corners < size) hops.push_back({rank + corners, 0, false, true});
  for (int round = 1; (1 << (round - 1)) < corners; ++round)
    hops.push_back({rank ^ (1 << (round - 1)), round, true, true});
  return hops;
}

bool moves_on(const Digest& key, const Hop& hop) {
  return hop.round == 0 || ((key.low ^ static_cast<std::uint64_t>(hop.partner)) >> (hop.round - 1) & 1U) == 0;
}

Held go_up(Channel& channel, Hop& hop, const Held& held) {
  Held leaving;
  for (const auto& [key, askers] : held) (hop.sends && moves_on(key, hop) ? leaving : hop.kept)[key] = askers;
  if (hop.sends) channel.send(hop.partner, Tag::Merge, encode(leaving));
  if (hop.receives) hop.received = decode<Held>(channel.receive(hop.partner, Tag::Merge));
  Held merged = hop.kept;
  for (const auto& [key, theirs] : hop.received) {
    const auto [entry, is_new] = merged.try_emplace(key, theirs);
    if (!is_new)
      entry->second = {std::min(entry->second.first, theirs.first), entry->second.count + theirs.count};
  }
  return merged;
}

/// `places` holds the place of each merged block's first asker. Where two blocks met, the later one's first
/// asker becomes a child of the earlier one's.
void go_down(Channel& channel, const Hop& hop, Places& places) {
  Places reply;
  for (const auto& [key, theirs] : hop.received) {
    const auto ours = hop.kept.find(key);
    if (ours == hop.kept.end()) {
      reply.insert(places.extract(key));
      continue;
    }
    const bool ours_first = ours->second.first < theirs.first;
    const Askers& earlier = ours_first ? ours->second : theirs;
    const Askers& later = ours_first ? theirs : ours->second;
    Membership& parent = places.at(key);
    Membership child{parent.root, parent.size, parent.position + earlier.count, {earlier.first, hop.round}};
    parent.children.push_back({later.first, hop.round});
    if (!ours_first) std::swap(parent, child);
    reply[key] = std::move(child);
  }
  if (hop.receives) channel.send(hop.partner, Tag::Merge, encode(reply));
  if (hop.sends) places.merge(decode<Places>(channel.receive(hop.partner, Tag::Merge)));
}

}  // namespace

Groups::Groups(Channel& channel, const std::vector<Digest>& keys)
    : channel_(channel), rounds_(static_cast<int>(std::bit_width(static_cast<unsigned>(channel.size())))) {
  Held held;
  for (const Digest& key : keys) held[key] = {channel.rank(), 1};
  std::vector<Hop> hops = route(channel.rank(), channel.size());
  for (Hop& hop : hops) held = go_up(channel, hop, held);
  for (const auto& [key, askers] : held) memberships_[key] = {askers.first, askers.count};
  for (auto hop = hops.rbegin(); hop != hops.rend(); ++hop) go_down(channel, *hop, memberships_);
  channel.flush();
}

Groups::Values Groups::spread(Values values) {
  for (int round = rounds_ - 1; round >= 0; --round) {
    std::map<int, Values> outgoing;
    std::set<int> parents;
    for (const auto& [key, member] : memberships_) {
      if (member.parent.peer >= 0 && member.parent.round == round) parents.insert(member.parent.peer);
      for (const Edge& child : member.children) {
        if (child.round == round) outgoing[child.peer][key] = values.at(key);
      }
    }
    for (const auto& [child, bundle] : outgoing) channel_.send(child, Tag::Spread, encode(bundle));
    for (const int parent : parents) values.merge(decode<Values>(channel_.receive(parent, Tag::Spread)));
  }
  channel_.flush();
  return values;
}

}  // namespace jitcast::mpi
