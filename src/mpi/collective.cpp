#include "mpi/collective.hpp"

#include "core/encoding.hpp"
#include "manifest/recorder.hpp"
#include "mpi/configuration.hpp"

namespace jitcast::mpi {

Collective::Collective(MPI_Comm comm, const Configure& configure, const Hooks& hooks)
    : topology_(comm),
      config_(configure(read_config_files(topology_))),
      engine_(config_, {recorder_for(config_.settings), hooks.build, hooks.deadline}),
      identity_(digest_of(engine_.toolkit(), engine_.defaults().key())) {
  topology_.introduce(digest_of(engine_.toolkit()), engine_.max_compiles(),
                      engine_.hooks().observe != nullptr);
}

Collective::Batch::Batch(Collective& collective, std::span<const Request> requests)
    : collective_(collective),
      asked_(collective.engine_.ask(requests)),
      round_(collective.engine_, collective.topology_, take_asks()) {}

/// Leaves each snapshot there, but empty.
Asks Collective::Batch::take_asks() {
  Asks asks;
  for (Asked& it : asked_) {
    if (!it.snapshot) continue;
    asks.try_emplace(digest_of(it.key, collective_.identity_),
                     Ask{std::move(*it.snapshot), collective_.engine_.toolkit()});
  }
  return asks;
}

std::vector<Result> Collective::Batch::finish() {
  const Answers answers = round_.finish();
  Engine& engine = collective_.engine_;
  std::vector<Result> results;
  results.reserve(asked_.size());
  for (const Asked& it : asked_) {
    const Answer& answer = it.snapshot ? answers.at(digest_of(it.key, collective_.identity_)) : it.answer;
    if (it.snapshot && answer.artifact) engine.memory().insert(answer.artifact, it.key, it.epoch);
    results.push_back(engine.deliver(answer));
  }
  return results;
}

std::vector<Result> Collective::get_all(std::span<const Request> requests) {
  return Batch(*this, requests).finish();
}

void Collective::free_communicators() {
  if (topology_.leaders) topology_.leaders->free();
  topology_.node.free();
  topology_.job.free();
}

void Collective::refresh() {
  check_running();
  // Once all have entered, what any rank wrote beforehand is there to be read.
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Ibarrier(topology_.job.comm(), &request));
  topology_.job.wait(request);
  engine_.refresh();
}

}  // namespace jitcast::mpi
