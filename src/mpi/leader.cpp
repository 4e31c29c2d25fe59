#include "mpi/leader.hpp"

#include "core/encoding.hpp"
#include "mpi/exchange.hpp"
#include "mpi/groups.hpp"
#include "mpi/sealing.hpp"

namespace jitcast::mpi {
namespace {

/// Lets one leader tell the shared archive of each kernel that nodes had in their own.
void note_use_once(Engine& engine, Channel& leaders, const std::vector<Fingerprint>& found_locally) {
  if (!leaders.any(!found_locally.empty())) return;
  const Groups groups(leaders, found_locally);
  for (const Fingerprint& fingerprint : found_locally) {
    if (groups.is_root(fingerprint)) engine.tiers().note_use(fingerprint);
  }
}

/// The answer for each of `units`, by fingerprint.
Answers obtain(Engine& engine, Topology& topology, const std::vector<Wanted>& units, Warnings& warnings) {
  Answers answers;
  std::vector<Wanted> wanted;
  std::vector<Fingerprint> found_locally;
  for (const Wanted& it : units) {
    const Fingerprint& fingerprint = it.job.fingerprint;
    if (ArtifactPtr held = engine.memory().find(fingerprint)) {
      answers[fingerprint] = {std::move(held), Origin::Memory};
    } else if (ArtifactPtr stored = engine.tiers().find_local(fingerprint, warnings)) {
      answers[fingerprint] = {std::move(stored), Origin::Archive};
      found_locally.push_back(fingerprint);
    } else {
      wanted.push_back(it);
    }
  }
  note_use_once(engine, *topology.leaders, found_locally);
  const std::map<Fingerprint, Built> received = exchange(engine, topology, wanted, warnings);
  for (const Wanted& it : wanted) {
    const Built& built = received.at(it.job.fingerprint);
    engine.keep_on_node(*it.job.unit, built, warnings);
    answers[it.job.fingerprint] = built.answer;
  }
  engine.tiers().end_batch(warnings);
  return answers;
}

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

  std::vector<Wanted> units;
  for (const Sealed* it : distinct_units(sealed)) {
    const Ask& ask = *list[static_cast<std::size_t>(it - sealed.data())];
    units.push_back({{it->fingerprint, it->unit}, digest_of(ask.toolkit)});
  }
  Warnings warnings;
  const Answers by_fingerprint = obtain(engine, topology, units, warnings);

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
