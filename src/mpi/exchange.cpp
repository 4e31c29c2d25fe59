// A fingerprint's root is the lowest leader that wants it. The root alone uses the shared archive: it looks
// up, claims and publishes. The leader whose node compiles a miss is its owner. It asks the root whenever it
// has a slot free, so a claim is held only while its compile runs, and a wait holds no slot.

#include "mpi/exchange.hpp"

#include <algorithm>
#include <limits>

#include "core/encoding.hpp"
#include "mpi/dispatcher.hpp"
#include "mpi/groups.hpp"

namespace jitcast::mpi {
namespace {

constexpr std::uint32_t NoOwner = std::numeric_limits<std::uint32_t>::max();

/// Between the owner and the root of one miss.
struct Note {
  enum class Kind { Ready, Done, Compile, Later, Found };  ///< The first two come from the owner.

  Kind kind{};
  Fingerprint fingerprint;
  Clock::rep wait = 0;
  Answer built{};

  static auto fields(auto& self) { return std::tie(self.kind, self.fingerprint, self.wait, self.built); }
};

class Exchange {
 public:
  Exchange(Engine& engine, Topology& topology, const std::vector<Wanted>& wanted, Stage stage,
           Progress& progress, Warnings& warnings)
      : engine_(engine),
        topology_(topology),
        leaders_(*topology.leaders),
        wanted_(wanted),
        stage_(stage),
        progress_(progress),
        warnings_(warnings),
        groups_(leaders_, fingerprints_of(wanted)),
        dispatcher_(engine, topology) {}

  AnswersByFingerprint run() {
    Groups::Values owners = look_up_and_plan();
    engine_.reporter().advance(progress_, answers_.size(), answers_.size() + misses_.size());
    if (stage_ != Stage::Look) compile(groups_.spread(std::move(owners)));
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

 private:
  struct Miss {
    const Unit* unit = nullptr;
    Bid bid;
  };

  static std::vector<Fingerprint> fingerprints_of(const std::vector<Wanted>& wanted) {
    std::vector<Fingerprint> fingerprints;
    fingerprints.reserve(wanted.size());
    for (const Wanted& it : wanted) fingerprints.push_back(it.fingerprint);
    return fingerprints;
  }

  /// The position of the node that compiles each miss. Misses go in turn to the nodes that asked: those hold
  /// the unit and the compiler already.
  Groups::Values look_up_and_plan() {
    Groups::Values owners;
    std::uint32_t turn = 0;
    for (const Wanted& it : wanted_) {
      const Fingerprint& fingerprint = it.fingerprint;
      if (!groups_.is_root(fingerprint)) continue;
      std::uint32_t owner = NoOwner;
      if (ArtifactPtr stored =
              stage_ == Stage::Make ? nullptr : engine_.tiers().find_shared(fingerprint, warnings_)) {
        answers_[fingerprint] = Answer::stored(std::move(stored));
      } else if (stage_ != Stage::Look) {
        misses_[fingerprint] = {it.unit.get(), {fingerprint}};
        const std::uint32_t nodes = groups_.of(fingerprint).size;
        owner = nodes == 1 ? 0 : turn++ % nodes;
      }
      owners[fingerprint] = encode(owner);
    }
    return owners;
  }

  void compile(const Groups::Values& owners) {
    for (const Wanted& it : wanted_) {
      const Fingerprint& fingerprint = it.fingerprint;
      if (decode<std::uint32_t>(owners.at(fingerprint)) == groups_.of(fingerprint).position) {
        backlog_.emplace(Clock::time_point(), &it);
      }
    }
    for (Backoff backoff; !backlog_.empty() || !asked_.empty() || dispatcher_.busy() || !misses_.empty();) {
      if (report_compile() || take_note() || ask_for_next()) {
        backoff.reset();
      } else {
        dispatcher_.wait(backoff.next(std::min(leaders_.longest_sleep(), topology_.node.longest_sleep())));
      }
    }
  }

  bool report_compile() {
    const std::optional<Finished> finished = dispatcher_.poll();
    if (finished) tell_root({Note::Kind::Done, finished->fingerprint, 0, finished->built});
    return finished.has_value();
  }

  bool take_note() {
    if (leaders_.size() == 1) return false;
    const std::optional<Message> message = leaders_.try_receive(MPI_ANY_SOURCE, Tag::Note);
    if (message) handle(message->source, decode<Note>(message->bytes));
    return message.has_value();
  }

  bool ask_for_next() {
    if (backlog_.empty() || backlog_.begin()->first > Clock::now() ||
        asked_.size() >= dispatcher_.free_slots()) {
      return false;
    }
    const Wanted* next = backlog_.extract(backlog_.begin()).mapped();
    asked_[next->fingerprint] = next;
    tell_root({Note::Kind::Ready, next->fingerprint});
    return true;
  }

  void tell_root(const Note& note) { tell(groups_.of(note.fingerprint).root, note); }

  void tell(int leader, const Note& note) {
    if (leader == leaders_.rank()) return handle(leader, note);
    leaders_.send(leader, Tag::Note, encode(note));
  }

  void handle(int sender, const Note& note) {
    if (note.kind == Note::Kind::Ready) return tell(sender, decide(note.fingerprint));
    if (note.kind == Note::Kind::Done) {
      // At once, so that a job which is killed during start-up keeps what it has finished.
      engine_.publish(*misses_.at(note.fingerprint).unit, note.built, warnings_);
      return settle(note.fingerprint, note.built);
    }
    const Wanted* it = asked_.extract(note.fingerprint).mapped();
    if (note.kind == Note::Kind::Compile) dispatcher_.start({it->fingerprint, it->unit}, it->toolkit);
    if (note.kind == Note::Kind::Later) backlog_.emplace(Clock::now() + Clock::duration(note.wait), it);
  }

  Note decide(const Fingerprint& fingerprint) {
    Miss& miss = misses_.at(fingerprint);
    const Turn turn = engine_.take_turn(*miss.unit, miss.bid, warnings_);
    if (turn.wait) return {Note::Kind::Later, fingerprint, turn.wait->count()};
    if (!turn.answer) return {Note::Kind::Compile, fingerprint};
    settle(fingerprint, *turn.answer);
    return {Note::Kind::Found, fingerprint};
  }

  void settle(const Fingerprint& fingerprint, const Answer& built) {
    misses_.erase(fingerprint);
    answers_[fingerprint] = built;
    engine_.reporter().advance(progress_, 1);
  }

  Engine& engine_;
  Topology& topology_;
  Channel& leaders_;
  const std::vector<Wanted>& wanted_;
  Stage stage_;
  Progress& progress_;
  Warnings& warnings_;
  Groups groups_;

  // As a root.
  AnswersByFingerprint answers_;
  std::map<Fingerprint, Miss> misses_;

  // As an owner.
  Dispatcher dispatcher_;
  std::multimap<Clock::time_point, const Wanted*> backlog_;  ///< By when to ask.
  std::map<Fingerprint, const Wanted*> asked_;               ///< Each has a slot set aside.
};

}  // namespace

AnswersByFingerprint exchange(Engine& engine, Topology& topology, const std::vector<Wanted>& wanted,
                              Stage stage, Progress& progress, Warnings& warnings) {
  return Exchange(engine, topology, wanted, stage, progress, warnings).run();
}

}  // namespace jitcast::mpi
