#include "jitcast/cache.hpp"

#include "cache/engine.hpp"

namespace jitcast {

Cache::Cache(const Settings& settings) : engine_(std::make_unique<Engine>(Config::load(settings))) {}
Cache::Cache(Cache&& other) noexcept = default;
Cache& Cache::operator=(Cache&& other) noexcept = default;
Cache::~Cache() = default;

Artifact Cache::get(const Request& request) { return engine_->get(request).artifact(); }
std::vector<Result> Cache::get_all(std::span<const Request> requests) { return engine_->get_all(requests); }
void Cache::refresh() { engine_->refresh(); }
Counters Cache::counters() const { return engine_->counters(); }

}  // namespace jitcast
