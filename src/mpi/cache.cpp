#include "jitcast/mpi.hpp"
#include "mpi/collective.hpp"

namespace jitcast::mpi {

struct Cache::State : Collective {
  using Collective::Collective;
};

Cache::Cache(MPI_Comm comm, const Settings& settings)
    : state_(std::make_unique<State>(
          comm, [&](const std::vector<ConfigFile>& files) { return Config::make(settings, files); })) {}
Cache::Cache(Cache&& other) noexcept = default;
Cache& Cache::operator=(Cache&& other) noexcept = default;
Cache::~Cache() = default;

std::vector<Result> Cache::get_all(std::span<const Request> requests) { return state_->get_all(requests); }
Artifact Cache::get(const Request& request) { return state_->engine().get(request).artifact(); }
void Cache::refresh() { state_->refresh(); }
Counters Cache::counters() const { return state_->engine().counters(); }

}  // namespace jitcast::mpi
