#include "mpi/leader.hpp"

#include <algorithm>
#include <limits>

#include "core/encoding.hpp"
#include "mpi/dispatcher.hpp"
#include "mpi/groups.hpp"
#include "mpi/sealing.hpp"

namespace jitcast::mpi {
namespace {

constexpr std::uint32_t NoOwner = std::numeric_limits<std::uint32_t>::max();

/// A unit that the node needs and does not have in memory.
struct Wanted {
  Job job;
  Digest toolkit;
};

/// From the fingerprints that each node wants to their answers. A fingerprint's root is the lowest leader
/// that wants it. The root alone uses the archive, so that it finds next time what it published this time.
class Exchange {
 public:
  Exchange(Engine& engine, Topology& topology, const std::vector<Wanted>& wanted, Warnings& warnings)
      : engine_(engine),
        topology_(topology),
        leaders_(*topology.leaders),
        wanted_(wanted),
        warnings_(warnings),
        groups_(leaders_, fingerprints_of(wanted)) {}

  Answers run() {
    compile(groups_.spread(look_up_and_plan()));
    Groups::Values values;
    for (const auto& [fingerprint, answer] : answers_) {
      if (groups_.of(fingerprint).size > 1) values[fingerprint] = encode(answer);
    }
    for (const auto& [fingerprint, bytes] : groups_.spread(std::move(values))) {
      if (!groups_.is_root(fingerprint)) answers_[fingerprint] = decode<Answer>(bytes);
    }
    return std::move(answers_);
  }

 private:
  static std::vector<Fingerprint> fingerprints_of(const std::vector<Wanted>& wanted) {
    std::vector<Fingerprint> fingerprints;
    fingerprints.reserve(wanted.size());
    for (const Wanted& it : wanted) fingerprints.push_back(it.job.fingerprint);
    return fingerprints;
  }

  /// The position of the node that compiles each miss. Misses go in turn to the nodes that asked: those hold
  /// the unit and the compiler already.
  Groups::Values look_up_and_plan() {
    Groups::Values owners;
    std::uint32_t turn = 0;
    for (const Wanted& it : wanted_) {
      const Fingerprint& fingerprint = it.job.fingerprint;
      if (!groups_.is_root(fingerprint)) continue;
      std::uint32_t owner = NoOwner;
      if (std::optional<Answer> stored = engine_.look_up(fingerprint, warnings_)) {
        answers_[fingerprint] = std::move(*stored);
      } else {
        awaited_[fingerprint] = it.job.unit.get();
        const std::uint32_t nodes = groups_.of(fingerprint).size;
        owner = nodes == 1 ? 0 : turn++ % nodes;
      }
      owners[fingerprint] = encode(owner);
    }
    return owners;
  }

  void compile(const Groups::Values& owners) {
    Dispatcher dispatcher(engine_, topology_);
    for (const Wanted& it : wanted_) {
      const Fingerprint& fingerprint = it.job.fingerprint;
      if (decode<std::uint32_t>(owners.at(fingerprint)) == groups_.of(fingerprint).position) {
        dispatcher.add(it.job, it.toolkit);
      }
    }
    const std::size_t total = answers_.size() + awaited_.size();
    std::size_t done = 0;
    engine_.reporter().advance(done, answers_.size(), total);

    for (Backoff backoff; dispatcher.busy() || !awaited_.empty();) {
      const std::optional<Finished> finished = next_finished(dispatcher);
      if (!finished) {
        dispatcher.wait(backoff.next(std::min(leaders_.longest_sleep(), topology_.node.longest_sleep())));
        continue;
      }
      backoff.reset();
      const Fingerprint& fingerprint = finished->fingerprint;
      if (!groups_.is_root(fingerprint)) {
        leaders_.send(groups_.of(fingerprint).root, Tag::Done, encode(*finished));
        continue;
      }
      // At once, so that a job which is killed during start-up keeps what it has finished.
      engine_.publish(*awaited_.extract(fingerprint).mapped(), finished->built, warnings_);
      answers_[fingerprint] = finished->built.answer;
      engine_.reporter().advance(done, 1, total);
    }
  }

  std::optional<Finished> next_finished(Dispatcher& dispatcher) {
    std::optional<Finished> finished = dispatcher.poll();
    if (finished || awaited_.empty() || leaders_.size() == 1) return finished;
    const std::optional<Message> message = leaders_.try_receive(MPI_ANY_SOURCE, Tag::Done);
    return message ? std::optional(decode<Finished>(message->bytes)) : std::nullopt;
  }

  Engine& engine_;
  Topology& topology_;
  Channel& leaders_;
  const std::vector<Wanted>& wanted_;
  Warnings& warnings_;
  Groups groups_;
  Answers answers_;
  std::map<Fingerprint, const Unit*> awaited_;
};

/// Lets the lowest leader that met each kind of trouble warn for the whole job.
void warn_once(Engine& engine, Channel& leaders, Warnings warnings) {
  if (!leaders.any(warnings.count != Warnings().count)) return;
  std::array<std::uint64_t, Warnings::Kinds> lowest{};
  const auto rank = static_cast<std::uint64_t>(leaders.rank());
  for (std::size_t kind = 0; kind < Warnings::Kinds; ++kind) {
    lowest.at(kind) = warnings.count.at(kind) > 0 ? rank : static_cast<std::uint64_t>(leaders.size());
  }
  leaders.all_reduce(lowest, MPI_MIN);
  leaders.all_reduce(warnings.count, MPI_SUM);
  for (std::size_t kind = 0; kind < Warnings::Kinds; ++kind) {
    if (lowest.at(kind) != rank) warnings.first.at(kind).clear();
  }
  engine.reporter().warn(warnings);
}

/// Makes every leader forget the files that any of them gives, and returns those.
KeySet forget_together(Engine& engine, Channel& leaders, KeySet files) {
  if (leaders.any(!files.empty())) leaders.all_reduce(files.words(), MPI_BOR);
  engine.files().forget(files);
  return files;
}

}  // namespace

Parcel<Answers> lead(Engine& engine, Topology& topology, const Parcel<Asks>& parcel) {
  Channel& leaders = *topology.leaders;
  const Asks& asks = parcel.items;
  Parcel<Answers> reply{{}, forget_together(engine, leaders, parcel.failed_files)};
  std::vector<const Ask*> list;
  for (const auto& [key, ask] : asks) list.push_back(&ask);
  const std::vector<Sealed> sealed = seal_together(engine, leaders, list);

  Answers by_fingerprint;
  std::vector<Wanted> wanted;
  for (const Sealed* it : distinct_units(sealed)) {
    if (ArtifactPtr held = engine.memory().find(it->fingerprint)) {
      by_fingerprint[it->fingerprint] = {std::move(held), Origin::Memory};
    } else {
      const Ask& ask = *list[static_cast<std::size_t>(it - sealed.data())];
      wanted.push_back({{it->fingerprint, it->unit}, digest_of(ask.toolkit)});
    }
  }
  Warnings warnings;
  by_fingerprint.merge(Exchange(engine, topology, wanted, warnings).run());

  KeySet failed_files;
  auto it = sealed.begin();
  for (const auto& [key, ask] : asks) {
    const Answer& answer = reply.items[key] =
        it->unit ? by_fingerprint.at(it->fingerprint).about(ask.request.source) : it->failure;
    if (answer.artifact) {
      engine.memory().insert(answer.artifact);
    } else {
      failed_files.insert(it->consulted);
    }
    ++it;
  }
  reply.failed_files.insert(forget_together(engine, leaders, std::move(failed_files)));
  warn_once(engine, leaders, warnings);
  return reply;
}

}  // namespace jitcast::mpi
