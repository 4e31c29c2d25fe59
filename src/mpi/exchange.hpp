#pragma once

// A fingerprint's root is the lowest leader that wants it. The root alone uses the shared archive: it looks
// up, claims and publishes. The leader whose node compiles a miss is its owner. It asks the root whenever it
// has a slot free, so a claim is held only while its compile runs, and a wait holds no slot.

#include <map>
#include <vector>

#include "cache/engine.hpp"
#include "cache/miss.hpp"
#include "mpi/dispatcher.hpp"
#include "mpi/groups.hpp"

namespace jitcast::mpi {

/// One stage among the leaders. It keeps references to all that it is given.
class Exchange {
 public:
  /// Collective over the leaders. Looks `wanted` up, and gives each miss an owner.
  Exchange(Engine& engine, Topology& topology, const std::vector<Wanted>& wanted, Stage stage,
           Progress& progress, Warnings& warnings);

  /// The misses that this leader owns. Whoever takes them claims and publishes them too, in the root's place.
  std::vector<Wanted> hand_over();
  /// Collective over the leaders. `made` answers what was handed over. Returns an answer for each of
  /// `wanted`, but for the misses of Stage::Look.
  AnswersByFingerprint finish(const AnswersByFingerprint& made);

 private:
  struct Note;

  Groups::Values look_up_and_plan();
  void compile();
  bool report_compile();
  bool take_note();
  bool ask_for_next();
  void tell_root(const Note& note);
  void tell(int leader, const Note& note);
  void handle(int sender, const Note& note);
  Note decide(const Fingerprint& fingerprint);
  void settle(const Fingerprint& fingerprint, const Answer& built);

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

}  // namespace jitcast::mpi
