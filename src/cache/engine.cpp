#include "cache/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "cache/cpus.hpp"
#include "seal/seal.hpp"
#include "toolchain/compile.hpp"

namespace jitcast {
namespace {

/// Calls `work` for each index below `count`, on the caller's thread and up to `threads` - 1 others.
template <class Work>
void in_parallel(std::size_t count, std::size_t threads, Work work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t index = 0; (index = next++) < count;) work(index);
  };
  std::vector<std::future<void>> helpers;
  // With both policies, a process that may start no thread does the work itself.
  while (helpers.size() + 1 < std::min(count, threads)) helpers.push_back(std::async(take_turns));
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace

std::vector<const Sealed*> distinct_units(const std::vector<Sealed>& sealed) {
  std::map<std::pair<std::size_t, Fingerprint>, const Sealed*, std::greater<>> by_size;
  for (const Sealed& it : sealed) {
    if (it.unit) by_size.try_emplace({it.unit->size(), it.fingerprint}, &it);
  }
  std::vector<const Sealed*> distinct;
  distinct.reserve(by_size.size());
  for (const auto& [key, it] : by_size) distinct.push_back(it);
  return distinct;
}

Engine::Engine(const Settings& settings)
    : toolkit_(ToolkitChoice::make(settings.toolkit)),
      max_compiles_(settings.max_compiles),
      archive_(settings.archive),
      memory_(settings.memory_limit),
      reporter_(settings) {}

Sealed Engine::seal(const RequestData& request, const ToolkitChoice& toolkit,
                    FileCache::ReadHook before_read) {
  FileView view(files_, std::move(before_read));
  Sealed sealed;
  try {
    auto unit = std::make_shared<const Unit>(jitcast::seal(request, toolkit, view));
    sealed.fingerprint = unit->fingerprint();
    sealed.unit = std::move(unit);
  } catch (const std::exception& error) {
    sealed.failure = Answer::failure(error);
  }
  sealed.consulted = view.consulted();
  return sealed;
}

std::optional<Answer> Engine::look_up(const Fingerprint& fingerprint, Warnings& warnings) {
  std::optional<Entry> entry = archive_.find(fingerprint, warnings);
  if (!entry) return std::nullopt;
  ++archive_hits_;
  return Answer{std::make_shared<const ArtifactData>(std::move(entry->artifact)), Origin::Archive};
}

Built Engine::build(const Unit& unit, int rank) {
  try {
    Compiled compiled = compile(unit, compiles_);
    compiled.artifact.provenance.rank = rank;
    return {{std::make_shared<const ArtifactData>(std::move(compiled.artifact)), Origin::Compiled},
            compiled.mismatch};
  } catch (const std::exception& error) {
    return {Answer::failure(error), {}};
  }
}

void Engine::publish(const Unit& unit, const Built& built, Warnings& warnings) {
  if (!built.answer.artifact) return;
  if (built.mismatch.empty()) {
    archive_.publish(*built.answer.artifact, unit.describe(), warnings);
  } else {
    warnings.add(Trouble::ForeignCompiler, fmt::format("{} is not archived: {}", unit.label, built.mismatch));
  }
}

Result Engine::deliver(const Answer& answer) {
  ++requests_;
  if (!answer.artifact) ++failures_;
  if (answer.origin == Origin::Memory) ++memory_hits_;
  return answer.result();
}

Answer Engine::obtain(const Sealed& sealed, Warnings& warnings) {
  std::promise<Answer> promise;
  {
    std::unique_lock lock(flights_mutex_);
    if (ArtifactPtr held = memory_.find(sealed.fingerprint)) return {std::move(held), Origin::Memory};
    const auto [flight, is_new] = flights_.try_emplace(sealed.fingerprint, promise.get_future());
    if (!is_new) {
      const std::shared_future<Answer> shared = flight->second;
      lock.unlock();
      return shared.get();
    }
  }
  Answer answer;
  try {
    if (std::optional<Answer> stored = look_up(sealed.fingerprint, warnings)) {
      answer = std::move(*stored);
    } else {
      const Built built = build(*sealed.unit, -1);
      publish(*sealed.unit, built, warnings);
      answer = built.answer;
    }
    if (answer.artifact) memory_.insert(answer.artifact);
  } catch (const std::exception& error) {
    answer = Answer::failure(error);
  }
  promise.set_value(answer);
  const std::lock_guard lock(flights_mutex_);
  flights_.erase(sealed.fingerprint);
  return answer;
}

Result Engine::conclude(const RequestData& request, const Sealed& sealed, const Answer& obtained,
                        std::uint64_t epoch) {
  if (obtained.artifact) {
    memory_.insert(obtained.artifact, request.key, epoch);
  } else {
    KeySet files;
    files.insert(sealed.consulted);
    files_.forget(files);
    const std::lock_guard lock(failed_files_mutex_);
    failed_files_.insert(files);
  }
  return deliver(sealed.unit ? obtained.about(request.source) : sealed.failure);
}

Result Engine::get(const Request& request) {
  const RequestData& data = RequestData::of(request);
  if (ArtifactPtr held = memory_.find_request(data.key)) return deliver({std::move(held), Origin::Memory});
  const std::uint64_t epoch = memory_.epoch();
  const Sealed sealed = seal(data, toolkit_);
  Warnings warnings;
  const Answer answer = sealed.unit ? obtain(sealed, warnings) : sealed.failure;
  reporter_.warn(warnings);
  return conclude(data, sealed, answer, epoch);
}

std::vector<Result> Engine::get_all(std::span<const Request> requests) {
  const std::uint64_t epoch = memory_.epoch();
  std::vector<ArtifactPtr> held;
  std::vector<Sealed> sealed;
  for (const Request& request : requests) {
    const RequestData& data = RequestData::of(request);
    held.push_back(memory_.find_request(data.key));
    sealed.push_back(held.back() ? Sealed{} : seal(data, toolkit_));
  }

  const std::vector<const Sealed*> units = distinct_units(sealed);
  std::unordered_map<Fingerprint, Answer> answers;
  std::vector<Warnings> troubles(units.size());
  for (const Sealed* unit : units) answers[unit->fingerprint];
  std::size_t done = 0;
  reporter_.advance(done, 0, units.size());
  in_parallel(units.size(), compile_limit(max_compiles_, allowed_cpus()), [&](std::size_t index) {
    answers.at(units[index]->fingerprint) = obtain(*units[index], troubles[index]);
    reporter_.advance(done, 1, units.size());
  });
  Warnings warnings;
  for (const Warnings& trouble : troubles) warnings.add(trouble);
  reporter_.warn(warnings);

  std::vector<Result> results;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const Sealed& it = sealed[index];
    results.push_back(held[index] ? deliver({held[index], Origin::Memory})
                                  : conclude(RequestData::of(requests[index]), it,
                                             it.unit ? answers.at(it.fingerprint) : it.failure, epoch));
  }
  return results;
}

KeySet Engine::take_failed_files() {
  const std::lock_guard lock(failed_files_mutex_);
  return std::exchange(failed_files_, {});
}

void Engine::refresh() {
  // In this order, a request that saw an old file has an old epoch.
  files_.clear();
  memory_.forget_requests();
}

Counters Engine::counters() const {
  return {requests_, memory_hits_, failures_, archive_hits_, compiles_, memory_.bytes()};
}

}  // namespace jitcast
