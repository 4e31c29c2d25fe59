#include "mpi/collective.hpp"

#include "core/encoding.hpp"
#include "manifest/recorder.hpp"
#include "mpi/configuration.hpp"
#include "mpi/node.hpp"

namespace jitcast::mpi {

Collective::Collective(MPI_Comm comm, const Configure& configure, const Hooks& hooks)
    : topology_(comm),
      config_(configure(read_config_files(topology_))),
      engine_(config_, {recorder_for(config_.settings), hooks.build, hooks.deadline}),
      identity_(digest_of(engine_.toolkit(), engine_.defaults().key())) {
  topology_.introduce(digest_of(engine_.toolkit()), engine_.max_compiles(),
                      engine_.hooks().observe != nullptr);
}

std::vector<Result> Collective::get_all(std::span<const Request> requests) {
  const std::uint64_t epoch = engine_.memory().epoch();
  std::vector<Digest> keys;
  std::vector<std::optional<Answer>> known;
  Asks asks;
  for (const Request& request : requests) {
    const RequestData& data = RequestData::of(request);
    std::optional<Answer>& answer = known.emplace_back();
    try {
      if (ArtifactPtr held = engine_.memory().find_request(keys.emplace_back(data.key_here()))) {
        answer = {std::move(held), Origin::Memory};
      } else {
        asks.try_emplace(digest_of(keys.back(), identity_),
                         Ask{resolve(data, engine_.defaults()), engine_.toolkit()});
      }
    } catch (const Error& error) {
      answer = Answer::failure(error);
    }
  }

  const Answers answers = ask_leader(engine_, topology_, std::move(asks));

  std::vector<Result> results;
  for (std::size_t at = 0; at < requests.size(); ++at) {
    const Answer& answer = known[at] ? *known[at] : answers.at(digest_of(keys[at], identity_));
    if (answer.artifact) engine_.memory().insert(answer.artifact, keys[at], epoch);
    results.push_back(engine_.deliver(answer));
  }
  return results;
}

void Collective::refresh() {
  // Once all have entered, what any rank wrote beforehand is there to be read.
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Ibarrier(topology_.job.comm(), &request));
  topology_.job.wait(request);
  engine_.refresh();
}

}  // namespace jitcast::mpi
