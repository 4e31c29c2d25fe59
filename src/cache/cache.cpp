#include "jitcast/cache.hpp"

#include "cache/background.hpp"
#include "cache/engine.hpp"
#include "cache/pending_data.hpp"
#include "manifest/recorder.hpp"

namespace jitcast {
namespace {

class OnAnotherThread : public PendingData {
 public:
  OnAnotherThread(const std::shared_ptr<Engine>& engine, std::span<const Request> requests)
      : results_(
            run_in_background([engine, asked = engine->ask(requests)] { return engine->fulfil(asked); })) {}

  std::vector<Result> finish() override { return results_.get(); }

 private:
  std::future<std::vector<Result>> results_;
};

}  // namespace

Cache::Cache(const Settings& settings) {
  const Config config = Config::load(settings);
  engine_ = std::make_shared<Engine>(config, Hooks{recorder_for(config.settings)});
}

Cache::Cache(Cache&& other) noexcept = default;
Cache& Cache::operator=(Cache&& other) noexcept = default;
Cache::~Cache() = default;

Artifact Cache::get(const Request& request) { return engine_->get(request).artifact(); }
std::vector<Result> Cache::get_all(std::span<const Request> requests) { return engine_->get_all(requests); }

Pending Cache::begin_all(std::span<const Request> requests) {
  return PendingData::share(std::make_unique<OnAnotherThread>(engine_, requests));
}

void Cache::refresh() { engine_->refresh(); }
Counters Cache::counters() const { return engine_->counters(); }

}  // namespace jitcast
