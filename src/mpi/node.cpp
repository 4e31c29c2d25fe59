#include "mpi/node.hpp"

#include "core/encoding.hpp"
#include "mpi/workshop.hpp"

namespace jitcast::mpi {
namespace {

/// Each level of the tree adds a sleeping wait. Two levels cover 73 ranks.
constexpr int FanOut = 8;

Parcel<Answers> follow(Engine& engine, Topology& topology, const Parcel<Asks>& asks) {
  Channel& node = topology.node;
  node.send((node.rank() - 1) / FanOut, Tag::Up, encode(asks));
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

Answers ask_leader(Engine& engine, Topology& topology, Asks asks) {
  Channel& node = topology.node;
  Parcel<Asks> up{std::move(asks), engine.take_failed_files()};
  std::map<int, std::vector<Digest>> asked_by;
  for (int child = node.rank() * FanOut + 1; child <= (node.rank() + 1) * FanOut && child < node.size();
       ++child) {
    auto theirs = decode<Parcel<Asks>>(node.receive(child, Tag::Up));
    std::vector<Digest>& keys = asked_by[child];
    for (const auto& [key, ask] : theirs.items) keys.push_back(key);
    up.items.merge(theirs.items);
    up.failed_files.insert(theirs.failed_files);
  }

  Parcel<Answers> down = topology.leaders ? lead(engine, topology, up) : follow(engine, topology, up);
  if (!topology.leaders) engine.files().forget(down.failed_files);

  for (const auto& [child, keys] : asked_by) {
    Parcel<Answers> theirs{{}, down.failed_files};
    for (const Digest& key : keys) theirs.items[key] = down.items.at(key);
    node.send(child, Tag::Down, encode(theirs));
  }
  node.flush();
  return std::move(down.items);
}

}  // namespace jitcast::mpi
