#include "mpi/node.hpp"

#include "core/encoding.hpp"
#include "mpi/workshop.hpp"

namespace jitcast::mpi {
namespace {

/// Each level of the tree adds a sleeping wait. Two levels cover 73 ranks.
constexpr int FanOut = 8;

Answers follow(Engine& engine, Topology& topology, const Asks& asks) {
  Channel& node = topology.node;
  node.send((node.rank() - 1) / FanOut, Tag::Up, encode(asks));
  Workshop workshop(engine, topology.job.rank());
  for (Backoff backoff;;) {
    if (const std::optional<Finished> finished = workshop.take()) {
      node.send(0, Tag::Done, encode(*finished));
      backoff.reset();
    } else if (const std::optional<Message> message = node.try_receive(MPI_ANY_SOURCE, Tag::Any)) {
      if (message->tag == Tag::Down) return decode<Answers>(message->bytes);
      workshop.start(decode<Job>(message->bytes));
    } else {
      workshop.wait(backoff.next(node.longest_sleep()));
    }
  }
}

}  // namespace

Answers ask_leader(Engine& engine, Topology& topology, Asks asks) {
  Channel& node = topology.node;
  std::map<int, std::vector<Digest>> asked_by;
  for (int child = node.rank() * FanOut + 1; child <= (node.rank() + 1) * FanOut && child < node.size();
       ++child) {
    Asks theirs = decode<Asks>(node.receive(child, Tag::Up));
    std::vector<Digest>& keys = asked_by[child];
    for (const auto& [key, ask] : theirs) keys.push_back(key);
    asks.merge(theirs);
  }

  Answers answers = topology.leaders ? lead(engine, topology, asks) : follow(engine, topology, asks);

  for (const auto& [child, keys] : asked_by) {
    Answers theirs;
    for (const Digest& key : keys) theirs[key] = answers.at(key);
    node.send(child, Tag::Down, encode(theirs));
  }
  node.flush();
  return answers;
}

}  // namespace jitcast::mpi
