#include "jitcast/cache.hpp"

#include "cache/engine.hpp"
#include "manifest/recorder.hpp"

namespace jitcast {

Cache::Cache(const Settings& settings) {
  const Config config = Config::load(settings);
  engine_ = std::make_unique<Engine>(config, Hooks{recorder_for(config.settings)});
}

Cache::Cache(Cache&& other) noexcept = default;
Cache& Cache::operator=(Cache&& other) noexcept = default;
Cache::~Cache() = default;

Artifact Cache::get(const Request& request) { return engine_->get(request).artifact(); }
std::vector<Result> Cache::get_all(std::span<const Request> requests) { return engine_->get_all(requests); }
void Cache::refresh() { engine_->refresh(); }
Counters Cache::counters() const { return engine_->counters(); }

}  // namespace jitcast
