#include "cache/engine.hpp"
#include "core/encoding.hpp"
#include "jitcast/mpi.hpp"
#include "mpi/configuration.hpp"
#include "mpi/node.hpp"

namespace jitcast::mpi {

struct Cache::State {
  State(MPI_Comm comm, const Settings& settings)
      : topology(comm),
        engine(Config::make(settings, read_config_files(topology))),
        identity(digest_of(engine.toolkit(), engine.defaults().key())) {
    topology.introduce(digest_of(engine.toolkit()), engine.max_compiles());
  }

  Topology topology;
  Engine engine;
  Digest identity;  ///< Equal on ranks where equal requests lead to one unit.
};

Cache::Cache(MPI_Comm comm, const Settings& settings) : state_(std::make_unique<State>(comm, settings)) {}
Cache::Cache(Cache&& other) noexcept = default;
Cache& Cache::operator=(Cache&& other) noexcept = default;
Cache::~Cache() = default;

std::vector<Result> Cache::get_all(std::span<const Request> requests) {
  Engine& engine = state_->engine;
  const std::uint64_t epoch = engine.memory().epoch();
  std::vector<Digest> keys;
  std::vector<std::optional<Answer>> known;
  Asks asks;
  for (const Request& request : requests) {
    const RequestData& data = RequestData::of(request);
    std::optional<Answer>& answer = known.emplace_back();
    try {
      if (ArtifactPtr held = engine.memory().find_request(keys.emplace_back(data.key_here()))) {
        answer = {std::move(held), Origin::Memory};
      } else {
        asks.try_emplace(digest_of(keys.back(), state_->identity),
                         Ask{resolve(data, engine.defaults()), engine.toolkit()});
      }
    } catch (const Error& error) {
      answer = Answer::failure(error);
    }
  }

  const Answers answers = ask_leader(engine, state_->topology, std::move(asks));

  std::vector<Result> results;
  for (std::size_t at = 0; at < requests.size(); ++at) {
    const Answer& answer = known[at] ? *known[at] : answers.at(digest_of(keys[at], state_->identity));
    if (answer.artifact) engine.memory().insert(answer.artifact, keys[at], epoch);
    results.push_back(engine.deliver(answer));
  }
  return results;
}

Artifact Cache::get(const Request& request) { return state_->engine.get(request).artifact(); }

void Cache::refresh() {
  // Once all have entered, what any rank wrote beforehand is there to be read.
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Ibarrier(state_->topology.job.comm(), &request));
  state_->topology.job.wait(request);
  state_->engine.refresh();
}

Counters Cache::counters() const { return state_->engine.counters(); }

}  // namespace jitcast::mpi
