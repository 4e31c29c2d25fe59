#include "jitcast/cache.hpp"

#include "api/pending_data.hpp"
#include "base/background.hpp"
#include "cache/process_engine.hpp"

namespace jitcast {
namespace {

class OnAnotherThread : public PendingData {
 public:
  OnAnotherThread(std::shared_ptr<ProcessEngine> engine, std::span<const Request> requests)
      : engine_(std::move(engine)),
        asked_(engine_->get().requests.resolve(requests)),
        results_(run_in_background([this] { return fulfil(); })) {}

  std::vector<Result> finish() override { return results_.get(); }
  std::vector<Result> finish_in_child() override { return fulfil(); }

 private:
  std::vector<Result> fulfil() { return engine_->get().fulfil(asked_); }

  std::shared_ptr<ProcessEngine> engine_;
  std::vector<Resolved> asked_;
  std::future<std::vector<Result>> results_;  ///< Last, so that its thread ends before the rest goes.
};

}  // namespace

Cache::Cache(const Settings& settings)
    : engine_(std::make_shared<ProcessEngine>(Config::load(settings), Hooks())) {}

Cache::Cache(Cache&& other) noexcept = default;
Cache& Cache::operator=(Cache&& other) noexcept = default;
Cache::~Cache() = default;

Artifact Cache::get(const Request& request) { return engine_->get().get(request).artifact(); }

std::vector<Result> Cache::get_all(std::span<const Request> requests) {
  return engine_->get().get_all(requests);
}

Pending Cache::begin_all(std::span<const Request> requests) {
  return PendingData::share(std::make_unique<OnAnotherThread>(engine_, requests));
}

void Cache::refresh() { engine_->get().refresh(); }
Counters Cache::counters() const { return engine_->get().counters(); }

}  // namespace jitcast
