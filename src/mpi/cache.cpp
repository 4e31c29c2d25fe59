#include "cache/engine.hpp"
#include "core/encoding.hpp"
#include "jitcast/mpi.hpp"
#include "mpi/node.hpp"

namespace jitcast::mpi {

struct Cache::State {
  State(MPI_Comm comm, const Settings& settings)
      : engine(settings),
        toolkit(digest_of(engine.toolkit())),
        topology(comm, toolkit, settings.max_compiles) {}

  Engine engine;
  Digest toolkit;
  Topology topology;
};

Cache::Cache(MPI_Comm comm, const Settings& settings) : state_(std::make_unique<State>(comm, settings)) {}
Cache::Cache(Cache&& other) noexcept = default;
Cache& Cache::operator=(Cache&& other) noexcept = default;
Cache::~Cache() = default;

std::vector<Result> Cache::get_all(std::span<const Request> requests) {
  Engine& engine = state_->engine;
  const auto key_of = [&](const RequestData& request) { return digest_of(request.key, state_->toolkit); };
  const std::uint64_t epoch = engine.memory().epoch();
  std::vector<ArtifactPtr> held;
  Asks asks;
  for (const Request& request : requests) {
    const RequestData& data = RequestData::of(request);
    held.push_back(engine.memory().find_request(data.key));
    if (!held.back()) asks.try_emplace(key_of(data), Ask{data, engine.toolkit()});
  }

  const Answers answers = ask_leader(engine, state_->topology, std::move(asks));

  std::vector<Result> results;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const RequestData& data = RequestData::of(requests[index]);
    const Answer answer = held[index] ? Answer{held[index], Origin::Memory} : answers.at(key_of(data));
    if (answer.artifact) engine.memory().insert(answer.artifact, data.key, epoch);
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
