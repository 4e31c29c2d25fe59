#include "mpi/exchange.hpp"

#include <algorithm>
#include <limits>

#include "base/encoding.hpp"

namespace jitcast::mpi {
namespace {

constexpr std::uint32_t NoOwner = std::numeric_limits<std::uint32_t>::max();

std::vector<Fingerprint> fingerprints_of(const std::vector<Wanted>& wanted) {
  std::vector<Fingerprint> fingerprints;
  fingerprints.reserve(wanted.size());
  for (const Wanted& it : wanted) fingerprints.push_back(it.fingerprint);
  return fingerprints;
}

}  // namespace

/// Between the owner and the root of one miss.
struct Exchange::Note {
  enum class Kind { Ready, Done, Made, Compile, Later, Found };  ///< The first three come from the owner.

  Kind kind{};
  Fingerprint fingerprint;
  Clock::rep wait = 0;
  Answer built{};

  static auto fields(auto& self) { return std::tie(self.kind, self.fingerprint, self.wait, self.built); }
};

Exchange::Exchange(Engine& engine, Topology& topology, const std::vector<Wanted>& wanted, Stage stage,
                   Progress& progress, Warnings& warnings)
    : engine_(engine),
      topology_(topology),
      leaders_(*topology.leaders),
      wanted_(wanted),
      stage_(stage),
      progress_(progress),
      warnings_(warnings),
      groups_(leaders_, fingerprints_of(wanted)),
      dispatcher_(engine, topology) {
  Groups::Values owners = look_up_and_plan();
  engine_.reporter.advance(progress_, answers_.size(), answers_.size() + misses_.size());
  if (stage_ == Stage::Look) return;
  owners = groups_.spread(std::move(owners));
  for (const Wanted& it : wanted_) {
    if (decode<std::uint32_t>(owners.at(it.fingerprint)) == groups_.of(it.fingerprint).position)
      backlog_.emplace(Clock::time_point(), &it);
  }
}

std::vector<Wanted> Exchange::hand_over() {
  std::vector<Wanted> units;
  units.reserve(backlog_.size());
  for (const auto& [when, it] : backlog_) units.push_back(*it);
  backlog_.clear();
  return units;
}

AnswersByFingerprint Exchange::finish(const AnswersByFingerprint& made) {
  for (const auto& [fingerprint, answer] : made) tell_root({Note::Kind::Made, fingerprint, 0, answer});
  compile();
  Groups::Values values;
  for (const Wanted& it : wanted_) {
    if (!groups_.is_root(it.fingerprint) || groups_.of(it.fingerprint).size == 1) continue;
    const auto answer = answers_.find(it.fingerprint);
    values[it.fingerprint] = answer == answers_.end() ? "" : encode(answer->second);
  }
  for (const auto& [fingerprint, bytes] : groups_.spread(std::move(values))) {
    if (!groups_.is_root(fingerprint) && !bytes.empty()) answers_[fingerprint] = decode<Answer>(bytes);
  }
  return std::move(answers_);
}

/// The position of the node that compiles each miss. Misses go in turn to the nodes that asked: those hold
/// the unit and the compiler already.
Groups::Values Exchange::look_up_and_plan() {
  Groups::Values owners;
  std::uint32_t turn = 0;
  for (const Wanted& it : wanted_) {
    const Fingerprint& fingerprint = it.fingerprint;
    if (!groups_.is_root(fingerprint)) continue;
    std::uint32_t owner = NoOwner;
    Miss miss(engine_.store, it);
    if (std::optional<Answer> stored = miss.look(stage_, warnings_)) {
      answers_[fingerprint] = std::move(*stored);
    } else if (stage_ != Stage::Look) {
      misses_.emplace(fingerprint, std::move(miss));
      const std::uint32_t nodes = groups_.of(fingerprint).size;
      owner = nodes == 1 ? 0 : turn++ % nodes;
    }
    owners[fingerprint] = encode(owner);
  }
  return owners;
}

void Exchange::compile() {
  for (Backoff backoff; !backlog_.empty() || !asked_.empty() || dispatcher_.busy() || !misses_.empty();) {
    if (report_compile() || take_note() || ask_for_next()) {
      backoff.reset();
    } else {
      dispatcher_.wait(backoff.next(std::min(leaders_.longest_sleep(), topology_.node.longest_sleep())));
    }
  }
}

bool Exchange::report_compile() {
  const std::optional<Finished> finished = dispatcher_.poll();
  if (finished) tell_root({Note::Kind::Done, finished->fingerprint, 0, finished->built});
  return finished.has_value();
}

bool Exchange::take_note() {
  if (leaders_.size() == 1) return false;
  const std::optional<Message> message = leaders_.try_receive(MPI_ANY_SOURCE, Tag::Note);
  if (message) handle(message->source, decode<Note>(message->bytes));
  return message.has_value();
}

bool Exchange::ask_for_next() {
  if (backlog_.empty() || backlog_.begin()->first > Clock::now() ||
      asked_.size() >= dispatcher_.free_slots()) {
    return false;
  }
  const Wanted* next = backlog_.extract(backlog_.begin()).mapped();
  asked_[next->fingerprint] = next;
  tell_root({Note::Kind::Ready, next->fingerprint});
  return true;
}

void Exchange::tell_root(const Note& note) { tell(groups_.of(note.fingerprint).root, note); }

void Exchange::tell(int leader, const Note& note) {
  if (leader == leaders_.rank()) return handle(leader, note);
  leaders_.send(leader, Tag::Note, encode(note));
}

void Exchange::handle(int sender, const Note& note) {
  if (note.kind == Note::Kind::Ready) return tell(sender, decide(note.fingerprint));
  if (note.kind == Note::Kind::Done) {
    // At once, so that a job which is killed during start-up keeps what it has finished.
    misses_.at(note.fingerprint).publish(note.built, warnings_);
    return settle(note.fingerprint, note.built);
  }
  if (note.kind == Note::Kind::Made) {
    misses_.at(note.fingerprint).publish_if_missing(note.built, warnings_);
    return settle(note.fingerprint, note.built);
  }
  const Wanted* it = asked_.extract(note.fingerprint).mapped();
  if (note.kind == Note::Kind::Compile) dispatcher_.start(*it);
  if (note.kind == Note::Kind::Later) backlog_.emplace(Clock::now() + Clock::duration(note.wait), it);
}

Exchange::Note Exchange::decide(const Fingerprint& fingerprint) {
  const Turn turn = misses_.at(fingerprint).take_turn(warnings_);
  if (turn.wait) return {Note::Kind::Later, fingerprint, turn.wait->count()};
  if (!turn.answer) return {Note::Kind::Compile, fingerprint};
  settle(fingerprint, *turn.answer);
  return {Note::Kind::Found, fingerprint};
}

void Exchange::settle(const Fingerprint& fingerprint, const Answer& built) {
  misses_.erase(fingerprint);
  answers_[fingerprint] = built;
  engine_.reporter.advance(progress_, 1);
}

}  // namespace jitcast::mpi
