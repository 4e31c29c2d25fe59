#include "cache/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "cache/cpus.hpp"
#include "cache/schedule.hpp"
#include "seal/seal.hpp"
#include "toolchain/compile.hpp"

namespace jitcast {

/// One unit on its way through `get` or `get_all`.
struct Engine::Errand {
  const Sealed* sealed = nullptr;
  std::shared_future<Answer> answer{};
  bool joined = false;  ///< The answer is that of another thread's flight.
  std::promise<Answer> promise{};
  std::optional<Bid> bid{};
  Clock::duration wait{};
  Warnings warnings{};
};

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
      tiers_(settings),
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
    tiers_.publish_shared(*built.answer.artifact, unit, warnings);
  } else {
    warnings.add(Trouble::ForeignCompiler, fmt::format("{} is not archived: {}", unit.label, built.mismatch));
  }
}

void Engine::keep_on_node(const Unit& unit, const Built& built, Warnings& warnings) {
  if (built.answer.artifact && built.mismatch.empty())
    tiers_.publish_local(*built.answer.artifact, unit, warnings);
}

Result Engine::deliver(const Answer& answer) {
  ++requests_;
  if (!answer.artifact) ++failures_;
  if (answer.origin == Origin::Memory) ++memory_hits_;
  return answer.result();
}

/// False if memory, or another thread's flight, answers the errand.
bool Engine::starts_flight(Errand& errand) {
  errand.answer = errand.promise.get_future();
  const std::lock_guard lock(flights_mutex_);
  if (ArtifactPtr held = memory_.find(errand.sealed->fingerprint)) {
    errand.promise.set_value({std::move(held), Origin::Memory});
    return false;
  }
  const auto [flight, is_new] = flights_.try_emplace(errand.sealed->fingerprint, errand.answer);
  errand.answer = flight->second;
  errand.joined = !is_new;
  return is_new;
}

/// Empty while another process holds the claim.
std::optional<Answer> Engine::pursue(Errand& errand) {
  const Fingerprint& fingerprint = errand.sealed->fingerprint;
  const Unit& unit = *errand.sealed->unit;
  Turn turn;
  if (!errand.bid) {
    if (ArtifactPtr stored = tiers_.find_local(fingerprint, errand.warnings)) {
      tiers_.note_use(fingerprint);
      return Answer{std::move(stored), Origin::Archive};
    }
    turn.found = tiers_.find_shared(fingerprint, errand.warnings);
    errand.bid = Bid{fingerprint};
  }
  if (!turn.found) turn = tiers_.take_turn(*errand.bid, errand.warnings);
  if (turn.wait) {
    errand.wait = *turn.wait;
    return std::nullopt;
  }
  const Built built = turn.found ? Built::stored(turn.found) : build(unit, -1);
  if (!turn.found) publish(unit, built, errand.warnings);
  keep_on_node(unit, built, errand.warnings);
  return built.answer;
}

/// Never waits for a thread or a process. Returns when to call again, if at all.
std::optional<Clock::duration> Engine::step(Errand& errand) {
  if (!errand.answer.valid() && !starts_flight(errand)) return std::nullopt;
  std::optional<Answer> answer;
  try {
    answer = pursue(errand);
    if (!answer) return errand.wait;
    if (answer->artifact) memory_.insert(answer->artifact);
  } catch (const std::exception& error) {
    answer = Answer::failure(error);
  }
  errand.bid.reset();
  errand.promise.set_value(*answer);
  const std::lock_guard lock(flights_mutex_);
  flights_.erase(errand.sealed->fingerprint);
  return std::nullopt;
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
  if (!sealed.unit) return conclude(data, sealed, sealed.failure, epoch);
  Errand errand{&sealed};
  run_steps(1, 1, [&](std::size_t) { return step(errand); });
  tiers_.end_single(errand.warnings);
  reporter_.warn(errand.warnings);
  return conclude(data, sealed, errand.answer.get(), epoch);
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

  std::vector<Errand> errands;
  for (const Sealed* unit : distinct_units(sealed)) errands.push_back({unit});
  std::size_t done = 0;
  reporter_.advance(done, 0, errands.size());
  run_steps(errands.size(), compile_limit(max_compiles_, allowed_cpus()), [&](std::size_t index) {
    const std::optional<Clock::duration> again = step(errands[index]);
    if (!again && !errands[index].joined) reporter_.advance(done, 1, errands.size());
    return again;
  });
  // Only now, with no flight of its own left, may this call wait for those of other threads.
  std::unordered_map<Fingerprint, Answer> answers;
  Warnings warnings;
  for (const Errand& errand : errands) {
    answers[errand.sealed->fingerprint] = errand.answer.get();
    if (errand.joined) reporter_.advance(done, 1, errands.size());
    warnings.add(errand.warnings);
  }
  tiers_.end_batch(warnings);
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
  return {requests_, memory_hits_, failures_, tiers_.hits(), compiles_, tiers_.waits(), memory_.bytes()};
}

}  // namespace jitcast
