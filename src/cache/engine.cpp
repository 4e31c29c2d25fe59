#include "cache/engine.hpp"

#include <fmt/format.h>

#include <utility>

#include "cache/cpus.hpp"
#include "cache/schedule.hpp"
#include "core/encoding.hpp"
#include "deterministic/build.hpp"
#include "driver/driver.hpp"
#include "seal/seal.hpp"

namespace jitcast {
namespace {

std::optional<std::string> native_arch_if_known() try { return native_arch(); } catch (const Error&) {
  return std::nullopt;
}

}  // namespace

/// One unit on its way through `get` or `get_all`.
struct Engine::Errand {
  const Wanted* wanted = nullptr;
  int rank = -1;
  std::optional<Bid> bid{};  ///< Set once the archives have been searched.
  std::shared_future<Answer> answer{};
  bool joined = false;  ///< The answer is that of another thread's flight.
  std::promise<Answer> promise{};
  Clock::duration wait{};
  Warnings warnings{};
};

Engine::Engine(const Config& config, Hooks hooks, const Engine* parents)
    : hooks_(std::move(hooks)),
      defaults_(config.defaults),
      toolkit_(parents != nullptr ? parents->toolkit_
                                  : ToolkitChoice::make(config.settings.toolkit, config.toolkit_origin())),
      max_compiles_(config.settings.max_compiles),
      compile_timeout_(*config.settings.compile_timeout),
      toolchain_(*config.settings.precompile_headers),
      tiers_(config.settings, config.warning),
      memory_(*config.settings.memory_limit),
      reporter_(config.settings) {
  if (parents != nullptr) memory_.inherit(parents->memory_);
  if (*config.settings.explain) explainer_.emplace(tiers_.archives());
}

Engine::~Engine() = default;

/// A request for the native architecture is remembered under that architecture too, because another thread
/// may have another device.
Asked Engine::ask_one(const Request& request, const ResolvedElsewhere& resolved) {
  const RequestData& data = RequestData::of(request);
  Asked asked{data.key_here(), memory_.epoch()};
  ArtifactPtr held = memory_.find_request(asked.key);
  try {
    if (!held && has_met_native_) {
      if (const std::optional<std::string> arch = native_arch_if_known())
        held = memory_.find_request(digest_of(asked.key, *arch));
    }
    if (held) {
      asked.answer = {std::move(held), Origin::Memory};
      return asked;
    }
    const auto theirs = resolved.find(asked.key);
    if (theirs == resolved.end() || (!theirs->second.empty() && native_arch_if_known() != theirs->second))
      asked.snapshot = resolve(data, defaults_, native_arch);
    asked.is_open = true;
    if (const std::string& native = asked.snapshot ? asked.snapshot->native : theirs->second;
        !native.empty()) {
      asked.key = digest_of(asked.key, native);
      has_met_native_ = true;
    }
  } catch (const Error& error) {
    asked.answer = Answer::failure(error);
  }
  return asked;
}

std::vector<Asked> Engine::ask(std::span<const Request> requests, const ResolvedElsewhere& resolved) {
  std::vector<Asked> asked;
  asked.reserve(requests.size());
  for (const Request& request : requests) asked.push_back(ask_one(request, resolved));
  return asked;
}

Sealed Engine::seal_if_needed(const Asked& asked) {
  return asked.snapshot ? seal(*asked.snapshot, toolkit_) : Sealed{};
}

Sealed Engine::resolve_and_seal(const RequestData& request) try {
  return seal(resolve(request, defaults_, native_arch), toolkit_);
} catch (const Error& error) {
  return {nullptr, {}, Answer::failure(error), {}, {}, {}};
}

Sealed Engine::seal(const Snapshot& snapshot, const ToolkitChoice& toolkit, FileCache::ReadHook before_read) {
  FileView view(files_, std::move(before_read));
  Sealed sealed;
  try {
    if (hooks_.is_late())
      return {nullptr, {}, Answer::failure(Timer::too_late()).about(snapshot.kernel.source), {}, {}, {}};
    const Toolkit found = find_toolkit(toolkit, view);
    sealed.toolkit = found.folder;
    Warnings warnings;
    auto unit = std::make_shared<const Unit>(jitcast::seal(snapshot, found, view, kept_inputs_, warnings));
    if (warnings.count != Warnings().count) sealed.warnings = std::make_shared<const Warnings>(warnings);
    sealed.fingerprint = unit->fingerprint();
    sealed.unit = std::move(unit);
  } catch (const std::exception& error) {
    sealed.failure = Answer::failure(error);
  }
  sealed.consulted = view.take_consulted();
  return sealed;
}

Turn Engine::take_turn(const Unit& unit, Bid& bid, Warnings& warnings) {
  if (hooks_.is_late(unit)) return {Answer::failure(Timer::too_late())};
  Turn turn = tiers_.take_turn(bid, warnings);
  if (explainer_ && !turn.answer && !turn.wait) reporter_.explain(explainer_->explain(unit).line());
  return turn;
}

Answer Engine::build(const Unit& unit, int rank) {
  Timer timer(compile_timeout_, hooks_.deadline_for(unit), [&](const std::string& is_slow) {
    Warnings warnings;
    warnings.add(Trouble::Slow, fmt::format("{} {}", unit.label, is_slow));
    reporter_.warn(warnings);
  });
  try {
    ArtifactData artifact = hooks_.build               ? hooks_.build(unit)
                            : unit.determinism.is_on() ? deterministic::build(unit, toolchain_, timer)
                                                       : toolchain_.build(unit, timer);
    artifact.provenance.rank = rank;
    return {std::make_shared<const ArtifactData>(std::move(artifact)), Origin::Compiled};
  } catch (const std::exception& error) {
    return Answer::failure(error);
  }
}

void Engine::publish(const Unit& unit, const Answer& built, Warnings& warnings) {
  if (!built.artifact) return;
  if (const std::string& mismatch = built.artifact->mismatch; mismatch.empty()) {
    tiers_.publish_shared(*built.artifact, unit, warnings);
  } else {
    warnings.add(Trouble::ForeignCompiler, fmt::format("{} is not archived: {}", unit.label, mismatch));
  }
}

void Engine::keep_on_node(const Unit& unit, const Answer& built, Warnings& warnings) {
  if (built.artifact && built.artifact->mismatch.empty())
    tiers_.publish_local(*built.artifact, unit, warnings);
}

void Engine::publish_if_missing(const Unit& unit, const Answer& made, Warnings& warnings) {
  if (made.artifact && made.artifact->mismatch.empty() && !tiers_.has_shared(made.artifact->fingerprint))
    publish(unit, made, warnings);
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
  if (ArtifactPtr held = memory_.find(errand.wanted->fingerprint)) {
    errand.promise.set_value({std::move(held), Origin::Memory});
    return false;
  }
  const auto [flight, is_new] = flights_.try_emplace(errand.wanted->fingerprint, errand.answer);
  errand.answer = flight->second;
  errand.joined = !is_new;
  return is_new;
}

/// In the archives. Null on a miss.
ArtifactPtr Engine::look_up(const Wanted& wanted, Warnings& warnings) {
  if (ArtifactPtr stored = tiers_.find_local(wanted.fingerprint, warnings)) {
    tiers_.note_use(wanted.fingerprint);
    return stored;
  }
  ArtifactPtr stored = tiers_.find_shared(wanted.fingerprint, warnings);
  keep_on_node(*wanted.unit, Answer::stored(stored), warnings);
  return stored;
}

/// Empty while another process holds the claim.
std::optional<Answer> Engine::pursue(Errand& errand) {
  if (!errand.bid) {
    if (ArtifactPtr stored = look_up(*errand.wanted, errand.warnings))
      return Answer::stored(std::move(stored));
    errand.bid = Bid{errand.wanted->fingerprint};
  }
  const Unit& unit = *errand.wanted->unit;
  const Turn turn = take_turn(unit, *errand.bid, errand.warnings);
  if (turn.wait) {
    errand.wait = *turn.wait;
    return std::nullopt;
  }
  Answer answer = turn.answer ? *turn.answer : build(unit, errand.rank);
  if (!turn.answer) publish(unit, answer, errand.warnings);
  if (errand.rank < 0) keep_on_node(unit, answer, errand.warnings);  // Else the node's leader does.
  return answer;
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
  flights_.erase(errand.wanted->fingerprint);
  return std::nullopt;
}

void Engine::advance(Call& call, std::size_t done, std::size_t more_to_do) {
  if (call.progress) reporter_.advance(*call.progress, done, more_to_do);
}

AnswersByFingerprint Engine::look_for(const std::vector<Wanted>& units, Call& call) {
  AnswersByFingerprint answers;
  for (const Wanted& it : units) {
    if (ArtifactPtr held = memory_.find(it.fingerprint)) {
      answers[it.fingerprint] = {std::move(held), Origin::Memory};
    } else if (ArtifactPtr stored = look_up(it, call.warnings)) {
      answers[it.fingerprint] = Answer::stored(std::move(stored));
    }
  }
  advance(call, answers.size(), answers.size());
  return answers;
}

AnswersByFingerprint Engine::run_errands(const std::vector<Wanted>& units, Stage stage, Call& call) {
  std::vector<Errand> errands;
  for (const Wanted& it : units) {
    errands.push_back({&it, call.rank});
    if (stage == Stage::Make) errands.back().bid = Bid{it.fingerprint};
  }
  advance(call, 0, errands.size());
  run_steps(errands.size(), call.threads, [&](std::size_t index) {
    const std::optional<Clock::duration> again = step(errands[index]);
    if (!again && !errands[index].joined) advance(call, 1);
    return again;
  });
  // Only now, with no flight of its own left, may this call wait for those of other threads.
  AnswersByFingerprint answers;
  for (const Errand& errand : errands) {
    answers[errand.wanted->fingerprint] = errand.answer.get();
    if (errand.joined) advance(call, 1);
    call.warnings.add(errand.warnings);
  }
  return answers;
}

AnswersByFingerprint Engine::obtain(std::span<const Sealed> sealed, Call& call) {
  std::vector<Wanted> units;
  for (const Sealed& it : sealed) {
    if (it.unit) units.push_back({it.fingerprint, it.unit});
    it.add_warnings(call.warnings);
  }
  const auto run = [&](const std::vector<Wanted>& some, Stage stage) {
    return stage == Stage::Look ? look_for(some, call) : run_errands(some, stage, call);
  };
  Stages stages(units, run, std::identity());
  return stages.finish(run(stages.compiles(), Stage::Fetch));
}

AnswersByFingerprint Engine::make(const std::vector<Wanted>& units, unsigned threads, int rank,
                                  Warnings& warnings) {
  Call call{.threads = threads, .rank = rank};
  AnswersByFingerprint answers = run_errands(units, Stage::Make, call);
  end_single(call.warnings);
  warnings.add(call.warnings);
  return answers;
}

void Engine::observe(std::span<const Asked> asked, std::span<const Sealed> sealed,
                     const AnswersByFingerprint& answers, Warnings& warnings) const {
  if (!hooks_.observe) return;
  std::vector<Served> served;
  for (std::size_t at = 0; at < asked.size(); ++at) {
    if (!sealed[at].unit || !answers.at(sealed[at].fingerprint).artifact) continue;
    served.push_back({*asked[at].snapshot, sealed[at].toolkit, toolkit_.environment});
  }
  hooks_.observe(served, warnings);
}

void Engine::end_batch(Warnings& warnings) {
  tiers_.end_batch(warnings);
  if (explainer_) explainer_->look_again();
}

void Engine::end_single(Warnings& warnings) {
  tiers_.end_single(warnings);
  if (explainer_) explainer_->look_again();
}

Result Engine::conclude(const Asked& asked, const Sealed& sealed, const AnswersByFingerprint& answers) {
  if (!asked.snapshot) return deliver(asked.answer);
  const Answer answer =
      sealed.unit ? answers.at(sealed.fingerprint).about(asked.snapshot->kernel.source) : sealed.failure;
  if (answer.artifact) {
    memory_.insert(answer.artifact, asked.key, asked.epoch);
  } else {
    KeySet files;
    files.insert(sealed.consulted);
    files_.forget(files);
    const std::lock_guard lock(failed_files_mutex_);
    failed_files_.insert(files);
  }
  return deliver(answer);
}

Result Engine::get(const Request& request) {
  // Ahead of `ask_one`, which would do the same, because a repeated request may be in an inner loop.
  if (ArtifactPtr held = memory_.find_request(RequestData::of(request).key_here()))
    return deliver({std::move(held), Origin::Memory});
  const Asked asked = ask_one(request);
  const Sealed sealed = seal_if_needed(asked);
  if (!sealed.unit) return conclude(asked, sealed, {});
  Call call;
  const AnswersByFingerprint answers = obtain({&sealed, 1}, call);
  end_single(call.warnings);
  observe({&asked, 1}, {&sealed, 1}, answers, call.warnings);
  reporter_.warn(call.warnings);
  return conclude(asked, sealed, answers);
}

std::vector<Result> Engine::get_all(std::span<const Request> requests) { return fulfil(ask(requests)); }

std::vector<Result> Engine::fulfil(std::span<const Asked> asked) {
  std::vector<Sealed> sealed;
  sealed.reserve(asked.size());
  for (const Asked& it : asked) sealed.push_back(seal_if_needed(it));

  Call call{compile_limit(max_compiles_, allowed_cpus()), Progress()};
  const AnswersByFingerprint answers = obtain(sealed, call);
  end_batch(call.warnings);
  observe(asked, sealed, answers, call.warnings);
  reporter_.warn(call.warnings);

  std::vector<Result> results;
  results.reserve(asked.size());
  for (std::size_t at = 0; at < asked.size(); ++at)
    results.push_back(conclude(asked[at], sealed[at], answers));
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
  const Toolchain::Counts& runs = toolchain_.counts();
  return {requests_,     memory_hits_,   failures_,       tiers_.hits(),
          runs.compiles, tiers_.waits(), memory_.bytes(), runs.links};
}

}  // namespace jitcast
