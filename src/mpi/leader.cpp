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

AnswersByFingerprint run_stage(Engine& engine, Topology& topology, const std::vector<Wanted>& units,
                               Stage stage, Progress& progress, Warnings& warnings) {
  AnswersByFingerprint answers;
  std::vector<Wanted> wanted;
  std::vector<Fingerprint> found_locally;
  for (const Wanted& it : units) {
    const Fingerprint& fingerprint = it.fingerprint;
    if (ArtifactPtr held = engine.memory().find(fingerprint)) {
      answers[fingerprint] = {std::move(held), Origin::Memory};
    } else if (ArtifactPtr stored =
                   stage == Stage::Make ? nullptr : engine.tiers().find_local(fingerprint, warnings)) {
      answers[fingerprint] = Answer::stored(std::move(stored));
      found_locally.push_back(fingerprint);
    } else {
      wanted.push_back(it);
    }
  }
  note_use_once(engine, *topology.leaders, found_locally);
  answers.merge(exchange(engine, topology, wanted, stage, progress, warnings));
  for (const Wanted& it : wanted) {
    if (answers.contains(it.fingerprint)) engine.keep_on_node(*it.unit, answers.at(it.fingerprint), warnings);
  }
  for (const auto& [fingerprint, answer] : answers) {
    if (answer.artifact) engine.memory().insert(answer.artifact);
  }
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

/// Shows rank 0's observer each distinct request of the job.
void observe_once(Engine& engine, Channel& leaders, std::map<Digest, Served> served, Warnings& warnings) {
  leaders.merge_up([&](const std::string& theirs) { served.merge(decode<decltype(served)>(theirs)); },
                   [&] { return encode(served); });
  if (leaders.rank() != 0) return;
  std::vector<Served> all;
  all.reserve(served.size());
  for (auto& [key, it] : served) all.push_back(std::move(it));
  engine.hooks().observe(all, warnings);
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

  Warnings warnings;
  std::vector<Wanted> units;
  for (std::size_t at = 0; at < sealed.size(); ++at) {
    if (sealed[at].unit)
      units.push_back({sealed[at].fingerprint, sealed[at].unit, digest_of(list[at]->toolkit)});
    sealed[at].add_warnings(warnings);
  }
  Progress progress;
  const AnswersByFingerprint by_fingerprint = obtain_in_stages(
      units,
      [&](const std::vector<Wanted>& some, Stage stage) {
        return run_stage(engine, topology, some, stage, progress, warnings);
      },
      [&](bool holds) { return leaders.any(holds); });
  engine.end_batch(warnings);

  KeySet failed_files;
  std::map<Digest, Served> served;
  auto it = sealed.begin();
  for (const auto& [key, ask] : asks) {
    const Answer& answer = reply.items[key] =
        it->unit ? by_fingerprint.at(it->fingerprint).about(ask.snapshot.kernel.source) : it->failure;
    if (!answer.artifact) failed_files.insert(it->consulted);
    if (answer.artifact && topology.is_observed)
      served[key] = {ask.snapshot, it->toolkit, ask.toolkit.environment};
    ++it;
  }
  if (topology.is_observed) observe_once(engine, leaders, std::move(served), warnings);
  reply.failed_files.insert(forget_together(engine, leaders, std::move(failed_files)));
  warn_once(engine, leaders, warnings);
  return reply;
}

}  // namespace jitcast::mpi
