#include "cache/pending_data.hpp"
#include "jitcast/mpi.hpp"
#include "mpi/collective.hpp"

namespace jitcast::mpi {
namespace {

class Overlapped : public PendingData {
 public:
  Overlapped(std::shared_ptr<Collective> collective, std::span<const Request> requests)
      : collective_(std::move(collective)), batch_(*collective_, requests) {
    batch_.start_compiles();
  }

  std::vector<Result> finish() override { return batch_.finish(); }

 private:
  std::shared_ptr<Collective> collective_;
  Collective::Batch batch_;
};

}  // namespace

struct Cache::State : Collective {
  using Collective::Collective;
};

Cache::Cache(MPI_Comm comm, const Settings& settings)
    : state_(std::make_shared<State>(
          comm, [&](const std::vector<ConfigFile>& files) { return Config::make(settings, files); })) {}
Cache::Cache(Cache&& other) noexcept = default;
Cache& Cache::operator=(Cache&& other) noexcept = default;
Cache::~Cache() = default;

std::vector<Result> Cache::get_all(std::span<const Request> requests) { return state_->get_all(requests); }

Pending Cache::begin_all(std::span<const Request> requests) {
  return PendingData::share(std::make_unique<Overlapped>(state_, requests));
}

Artifact Cache::get(const Request& request) { return state_->engine().get(request).artifact(); }
void Cache::refresh() { state_->refresh(); }
Counters Cache::counters() const { return state_->engine().counters(); }

}  // namespace jitcast::mpi
