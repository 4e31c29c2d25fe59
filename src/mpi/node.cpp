#include "mpi/node.hpp"

#include <algorithm>

#include "cache/background.hpp"
#include "core/encoding.hpp"
#include "mpi/workshop.hpp"

namespace jitcast::mpi {
namespace {

/// Each level of the tree adds a sleeping wait. Two levels cover 73 ranks.
constexpr int FanOut = 8;

int parent_in(const Channel& node) { return (node.rank() - 1) / FanOut; }

Parcel<Answers> follow(Engine& engine, Topology& topology) {
  Channel& node = topology.node;
  Workshop workshop(engine, topology.job.rank());
  for (Backoff backoff;;) {
    if (const std::optional<Finished> finished = workshop.take()) {
      node.send(0, Tag::Done, encode(*finished));
      backoff.reset();
    } else if (const std::optional<Message> message = node.try_receive(MPI_ANY_SOURCE, Tag::Any)) {
      if (message->tag == Tag::Down) return decode<Parcel<Answers>>(message->bytes);
      workshop.start(decode<Job>(message->bytes));
    } else {
      workshop.wait(backoff.next(node.longest_sleep()));
    }
  }
}

}  // namespace

Round::Round(Engine& engine, Topology& topology, Asks asks) : engine_(engine), topology_(topology) {
  check_running();
  Channel& node = topology.node;
  Parcel<Asks> up{std::move(asks), engine.take_failed_files()};
  for (int child = node.rank() * FanOut + 1; child <= (node.rank() + 1) * FanOut && child < node.size();
       ++child) {
    auto theirs = decode<Parcel<Asks>>(node.receive(child, Tag::Up));
    std::vector<Digest>& keys = asked_by_[child];
    for (const auto& [key, ask] : theirs.items) keys.push_back(key);
    up.items.merge(theirs.items);
    up.failed_files.insert(theirs.failed_files);
  }
  if (topology.leaders) {
    leader_.emplace(engine, topology, std::move(up));
  } else {
    node.send(parent_in(node), Tag::Up, encode(up));
  }
}

void Round::start_compiles() {
  Channel& node = topology_.node;
  std::vector<int> owners;
  Share own;
  if (leader_) {
    for (auto& [rank, share] :
         plan_shares(topology_.toolkits, topology_.max_compiles, leader_->hand_over())) {
      if (rank == 0) {
        own = std::move(share);
      } else {
        owners.push_back(rank);
        node.send(rank, Tag::Start, encode(share));
      }
    }
  } else {
    owners = decode<std::vector<int>>(node.receive(parent_in(node), Tag::Owners));
  }
  for (const auto& [child, keys] : asked_by_) node.send(child, Tag::Owners, encode(owners));
  if (std::find(owners.begin(), owners.end(), node.rank()) != owners.end())
    own = decode<Share>(node.receive(0, Tag::Start));
  if (!own.units.empty()) {
    made_ = run_in_background([&engine = engine_, share = std::move(own), rank = topology_.job.rank()] {
      Made made;
      made.answers = engine.make(share.units, share.threads, rank, made.warnings);
      return made;
    });
  }
  has_started_ = true;
  node.flush();
}

/// Up the tree, which also tells the leader that every rank has left its last collective.
Made Round::gather_made() {
  Channel& node = topology_.node;
  Made made = made_.valid() ? made_.get() : Made();
  for (const auto& [child, keys] : asked_by_) {
    auto theirs = decode<Made>(node.receive(child, Tag::Up));
    made.answers.merge(theirs.answers);
    made.warnings.add(theirs.warnings);
  }
  if (!leader_) node.send(parent_in(node), Tag::Up, encode(made));
  return made;
}

Answers Round::finish() {
  check_running();
  Channel& node = topology_.node;
  const Made made = has_started_ ? gather_made() : Made();
  Parcel<Answers> down = leader_ ? leader_->finish(made) : follow(engine_, topology_);
  if (!leader_) engine_.files().forget(down.failed_files);

  std::map<std::vector<Digest>, std::vector<int>> children_by_keys;
  for (const auto& [child, keys] : asked_by_) children_by_keys[keys].push_back(child);
  for (const auto& [keys, children] : children_by_keys) {
    Parcel<Answers> theirs{{}, down.failed_files};
    for (const Digest& key : keys) theirs.items[key] = down.items.at(key);
    node.send(children, Tag::Down, encode(theirs));
  }
  node.flush();
  return std::move(down.items);
}

}  // namespace jitcast::mpi
