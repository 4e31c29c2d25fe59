#include <fmt/format.h>

#include <optional>

#include "api/c/objects.hpp"
#include "request/request_data.hpp"

using namespace jitcast;
using namespace jitcast::c;

namespace {

struct BatchObject {
  using Handle = jitcast_batch;
  static constexpr std::string_view Kind = "jitcast_batch";

  std::optional<Pending> pending;  ///< Until a wait has succeeded.
  std::vector<Result> results;

  void throw_first_failure() const {
    for (const Result& result : results) static_cast<void>(result.artifact());
  }

  [[nodiscard]] const Result& at(std::size_t index) const {
    if (pending) throw Misuse("the batch has not been waited for");
    if (index < results.size()) return results[index];
    throw Misuse(fmt::format("the batch has {} requests, and this one is not among them", results.size()));
  }
};

/// A wrong handle becomes a request that fails, so that its rank stays in the collective.
std::vector<Request> requests_of(std::size_t count, jitcast_request* const* handles) {
  std::vector<Request> requests;
  for (std::size_t at = 0; handles != nullptr && at < count; ++at) {
    try {
      requests.push_back(Handles::find<RequestObject>(handles[at])->request);
    } catch (const Misuse& error) {
      requests.push_back(Request::from_source(fmt::format("request {} of {}", at + 1, count), ""));
      RequestData::of(requests.back()).change([&] { throw error; });
    }
  }
  return requests;
}

/// `call` is the collective. It runs before any argument but the cache is refused.
template <class Call>
jitcast_status make_batch(const char* function, jitcast_cache* cache, std::size_t count,
                          jitcast_request* const* requests, jitcast_batch** batch, Call call) {
  constexpr std::size_t MostRequests = std::size_t{1} << 31U;  // A negative count comes here as a larger one.
  return guarded(function, [&] {
    if (batch != nullptr) *batch = nullptr;
    const auto object = std::make_shared<BatchObject>();
    call(*Handles::find<CacheObject>(cache), requests_of(count > MostRequests ? 0 : count, requests),
         *object);
    *given(batch, "the output") = Handles::add(object);
    if (count > MostRequests) throw Misuse("the count is negative or too large");
    if (count > 0) given(requests, "the list of requests");
    object->throw_first_failure();
  });
}

std::uint64_t counter_of(const Counters& it, std::string_view name) {
  const std::map<std::string_view, std::uint64_t> all{
      {"requests", it.requests},         {"memory_hits", it.memory_hits},
      {"failures", it.failures},         {"archive_hits", it.archive_hits},
      {"compiles", it.compiles},         {"waits", it.waits},
      {"memory_bytes", it.memory_bytes}, {"links", it.links}};
  if (all.contains(name)) return all.at(name);
  std::string names;
  for (const auto& counter : all) names.append(names.empty() ? "" : ", ").append(counter.first);
  throw Misuse(fmt::format("unknown counter \"{}\"; the counters are {}", printable(name), names));
}

}  // namespace

jitcast_status jitcast_cache_create(const jitcast_settings* settings, jitcast_cache** cache) {
  return produce(__func__, cache, [&] { return add_cache(Cache(SettingsObject::of(settings))); });
}

jitcast_status jitcast_cache_refresh(jitcast_cache* cache) {
  return guarded(__func__, [&] { Handles::find<CacheObject>(cache)->refresh(); });
}

jitcast_status jitcast_cache_counter(const jitcast_cache* cache, const char* name, uint64_t* value) {
  return produce(__func__, value, [&] {
    return counter_of(Handles::find<CacheObject>(cache)->counters(), given(name, "the name"));
  });
}

jitcast_status jitcast_cache_destroy(jitcast_cache* cache) {
  return Handles::destroy<CacheObject>(__func__, cache);
}

jitcast_status jitcast_get(jitcast_cache* cache, const jitcast_request* request,
                           jitcast_artifact** artifact) {
  return produce(__func__, artifact, [&] {
    return ArtifactObject::add(
        Handles::find<CacheObject>(cache)->get(Handles::find<RequestObject>(request)->request));
  });
}

jitcast_status jitcast_get_all(jitcast_cache* cache, size_t count, jitcast_request* const* requests,
                               jitcast_batch** batch) {
  return make_batch(__func__, cache, count, requests, batch,
                    [](CacheObject& it, const std::vector<Request>& list, BatchObject& made) {
                      made.results = it.get_all(list);
                    });
}

jitcast_status jitcast_begin_all(jitcast_cache* cache, size_t count, jitcast_request* const* requests,
                                 jitcast_batch** batch) {
  return make_batch(__func__, cache, count, requests, batch,
                    [](CacheObject& it, const std::vector<Request>& list, BatchObject& made) {
                      made.pending = it.begin_all(list);
                    });
}

jitcast_status jitcast_batch_wait(jitcast_batch* batch) {
  return guarded(__func__, [&] {
    const auto object = Handles::find<BatchObject>(batch);
    if (object->pending) {
      object->results = object->pending->wait();
      object->pending.reset();
    }
    object->throw_first_failure();
  });
}

jitcast_status jitcast_batch_artifact(const jitcast_batch* batch, size_t index, jitcast_artifact** artifact) {
  return produce(__func__, artifact, [&] {
    return ArtifactObject::add(Handles::find<BatchObject>(batch)->at(index).artifact());
  });
}

jitcast_status jitcast_batch_origin(const jitcast_batch* batch, size_t index, jitcast_origin* origin) {
  static_assert(JITCAST_FROM_MEMORY == static_cast<int>(Origin::Memory) &&
                JITCAST_FROM_ARCHIVE == static_cast<int>(Origin::Archive) &&
                JITCAST_FROM_COMPILER == static_cast<int>(Origin::Compiled));
  return produce(__func__, origin, [&] {
    return static_cast<jitcast_origin>(Handles::find<BatchObject>(batch)->at(index).origin());
  });
}

jitcast_status jitcast_batch_destroy(jitcast_batch* batch) {
  return Handles::destroy<BatchObject>(__func__, batch);
}
