#include "deterministic/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "deterministic/device/layout.hpp"
#include "deterministic/instructions.hpp"

namespace jitcast::deterministic {
namespace {

using ptx::Item;
using ptx::Statement;

struct Step {
  const Statement* statement;
  Role role;
  std::string place;
  bool may_repeat = true;
  bool may_follow_atomic = true;  ///< Of this thread, or of one that it has heard from.
  Verdict verdict{};

  [[nodiscard]] bool is_site() const { return role == Role::Atomic || role == Role::OpaqueAtomic; }
  [[nodiscard]] std::string_view callee() const {
    return statement->operands[callee_index(*statement)].front().text;
  }
};

std::set<std::string_view> registers_read(const Item& function) {
  std::set<std::string_view> names;
  for (const Statement& statement : function.body) {
    for (std::size_t at = statement.name() == "atom" ? 1 : 0; at < statement.operands.size(); ++at) {
      for (const ptx::Token& token : statement.operands[at]) names.insert(token.text);
    }
  }
  names.erase("_");
  return names;
}

/// One for each statement.
std::vector<Step> steps_of(const Item& function, const Places& places) {
  std::vector<std::string> where = places.in(function);
  const std::set<std::string_view> read = registers_read(function);
  std::vector<Step> steps;
  steps.reserve(where.size());
  for (const Statement& statement : function.body) {
    Step& step = steps.emplace_back(Step{&statement, role_of(statement), std::move(where[steps.size()])});
    if (!step.is_site()) continue;
    step.verdict = verdict_on(statement, statement.name() == "atom" && !statement.operands.empty() &&
                                             read.contains(statement.operands[0].front().text));
  }
  return steps;
}

/// Clears the two flags of a kernel's own steps where its branches prove them wrong.
void follow_branches(std::vector<Step>& steps) {
  std::map<std::string_view, std::size_t> labels;
  std::vector<std::size_t> reach(steps.size());  // The earliest step that each can jump to.
  std::size_t first_watched = steps.size();
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const Statement& statement = *steps[at].statement;
    reach[at] = at;
    if (statement.kind == Statement::Kind::Label) labels.try_emplace(statement.tokens.front().text, at);
    if (statement.name() == "brx") reach[at] = 0;
    if (statement.name() == "bra" && !statement.operands.empty()) {
      if (const auto label = labels.find(statement.operands[0].front().text); label != labels.end())
        reach[at] = label->second;
    }
    if (steps[at].is_site() || steps[at].role == Role::Call || synchronizes(statement))
      first_watched = std::min(first_watched, at);
  }
  std::size_t earliest = steps.size();
  for (std::size_t at = steps.size(); at-- > 0;) {
    steps[at].may_repeat = earliest <= at;
    earliest = std::min(earliest, reach[at]);
    steps[at].may_follow_atomic = at >= first_watched;
    if (at >= first_watched) first_watched = std::min(first_watched, reach[at]);
  }
}

class Surveyor {
 public:
  Surveyor(const ptx::Module& module, const Places& places, const Item& kernel)
      : module_(module), survey_{{std::string(kernel.name->text)}} {
    std::vector<const Item*>& functions = survey_.functions;
    functions.push_back(&kernel);
    for (std::size_t at = 0; at < functions.size(); ++at) {
      std::vector<Step> steps = steps_of(*functions[at], places);
      if (at == 0) follow_branches(steps);
      for (Step& step : steps) {
        const Item* callee = step.role == Role::Call ? module.function(step.callee()) : nullptr;
        if (callee != nullptr && std::find(functions.begin(), functions.end(), callee) == functions.end())
          functions.push_back(callee);
        steps_.push_back(std::move(step));
      }
    }
  }

  Survey run(bool allows) {
    DeterministicKernel& about = survey_.about;
    const Step* site = first([](const Step& it) { return it.is_site(); });
    if (site == nullptr && (unseen_call() == nullptr || !some_function_has_atomics()))
      return std::move(survey_);
    measure();
    const auto [culprit, obstacle] = find_obstacle(site);
    if (culprit != nullptr) refuse(*culprit, obstacle);
    for (const Step& step : steps_) {
      if (step.is_site()) add_site(step, obstacle);
    }
    if (site == nullptr) about.sites.push_back({culprit->place, "call", "left", obstacle});
    about.is_rewritten = culprit == nullptr && treats_any();
    about.has_plain = about.is_rewritten && allows;
    if (about.is_rewritten) add_hooks();
    return std::move(survey_);
  }

 private:
  template <class Test>
  [[nodiscard]] const Step* first(Test test) const {
    const auto found = std::find_if(steps_.begin(), steps_.end(), test);
    return found == steps_.end() ? nullptr : &*found;
  }

  [[nodiscard]] const Step* first_with(Role role) const {
    return first([&](const Step& it) { return it.role == role; });
  }

  [[nodiscard]] bool treats_any() const {
    return first([](const Step& it) { return it.verdict.flags != 0; }) != nullptr;
  }

  [[nodiscard]] const Step* first_counter() const {
    return first([](const Step& it) { return (it.verdict.flags & Counter) != 0; });
  }

  [[nodiscard]] const Step* unseen_call() const {
    return first([&](const Step& it) {
      return it.role == Role::Call && module_.function(it.callee()) == nullptr &&
             !is_any(it.callee(), {"vprintf", "__assertfail", "malloc", "free"});
    });
  }

  [[nodiscard]] const Step* first_final() const {
    return first([](const Step& it) {
      return it.role == Role::Final || it.role == Role::PartialBarrier || it.role == Role::OpaqueAtomic ||
             (it.role == Role::Call && is_any(it.callee(), {"malloc", "free"}));
    });
  }

  [[nodiscard]] bool some_function_has_atomics() const {
    for (const Item& item : module_.items()) {
      for (const Statement& statement : item.body) {
        if (!item.is_kernel && Step{&statement, role_of(statement), {}}.is_site()) return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool has_item(std::string_view directive, std::string_view word) const {
    return std::any_of(module_.items().begin(), module_.items().end(), [&](const Item& it) {
      return it.name == nullptr && ptx::mentions(it.tokens, directive) && ptx::mentions(it.tokens, word);
    });
  }

  void measure() {
    DeterministicKernel& about = survey_.about;
    const bool has_shared =
        has_item(".shared", ";") ||
        first([](const Step& it) { return ptx::mentions(it.statement->tokens, ".shared"); }) != nullptr;
    bool is_bounded = true;
    for (const Step& step : steps_) {
      if (step.verdict.flags == 0) continue;
      ++about.most_atomics;
      is_bounded = is_bounded && !step.may_repeat;
      about.uses_shared = about.uses_shared || step.statement->has("shared") ||
                          (has_shared && !step.statement->has("global"));
    }
    if (!is_bounded) about.most_atomics = Unbounded;
    about.counts = first_counter() != nullptr;
    about.can_repeat = first_final() == nullptr;
  }

  /// What keeps the whole kernel from being rewritten.
  [[nodiscard]] std::pair<const Step*, std::string> find_obstacle(const Step* site) const {
    const DeterministicKernel& about = survey_.about;
    if (const Step* call = unseen_call())
      return {call, "the code behind a call through a pointer, or into another module, cannot be seen"};
    if (has_item(".target", "debug")) return {site, "under -G (device_debug) every result looks used"};
    if (!treats_any()) return {};
    if (const Step* step = first_with(Role::ActiveMask))
      return {step, "which threads of a warp are active together differs from run to run"};
    if (const Step* step = first_with(Role::Cluster))
      return {step, "thread block clusters are not supported"};
    const Step* fence = first([](const Step& it) {
      return it.role == Role::Fence || it.statement->has("acquire") || it.statement->has("release") ||
             it.statement->has("acq_rel");
    });
    if (about.counts && fence != nullptr) {
      return {
          first_counter(),
          fmt::format("a counter beside a fence ({}) may tell a thread that others have finished; if it does "
                      "not, drop the fence or use memory_order_relaxed",
                      fence->place)};
    }
    if (const Step* step = first_with(Role::PartialBarrier); step != nullptr && about.uses_shared)
      return {step, "atomics on shared memory need barriers of the whole block"};
    if (!about.can_repeat && (about.counts || about.most_atomics == Unbounded)) {
      return {first_final(),
              "this cannot be undone, and a kernel with a counter, or with an atomic in a loop or "
              "a function, may have to run twice"};
    }
    return {};
  }

  void refuse(const Step& step, std::string_view reason) {
    const std::string line = fmt::format("{}: {}: {}", step.place, step.statement->opcode, reason);
    std::vector<std::string>& lines = survey_.refusals;
    if (std::find(lines.begin(), lines.end(), line) == lines.end()) lines.push_back(line);
  }

  void add_site(const Step& step, const std::string& obstacle) {
    const unsigned flags = step.verdict.flags;
    const std::string reason = obstacle.empty() ? std::string(step.verdict.reason) : obstacle;
    if (obstacle.empty() && flags == 0) refuse(step, reason);
    const char* treatment = !reason.empty()          ? "left"
                            : (flags & Sum) != 0     ? "exact sum"
                            : (flags & Counter) != 0 ? "counter"
                                                     : "fold";
    survey_.about.sites.push_back({step.place, std::string(step.statement->opcode), treatment, reason});
  }

  /// With no function if the step needs none.
  [[nodiscard]] Hook hook_for(const Step& step) const {
    using When = Hook::When;
    const DeterministicKernel& about = survey_.about;
    if (const unsigned flags = step.verdict.flags; flags != 0) {
      return {(flags & Sum) != 0       ? "jitcast_sum"
              : (flags & Counter) != 0 ? "jitcast_count"
                                       : "jitcast_fold",
              When::Instead, flags};
    }
    if (step.role == Role::BlockBarrier)
      return {about.uses_shared ? "jitcast_settle" : "jitcast_barrier", When::After};
    if (step.role == Role::Exchange) return {"jitcast_exchange", When::After};
    if (step.role == Role::Call && step.callee() == "vprintf") return {"jitcast_rehearses", When::AsGuard};
    if (step.role != Role::Load && step.role != Role::Store && step.role != Role::Atomic) return {};
    const bool is_shared = step.statement->has("shared");
    const bool polls = step.role == Role::Atomic || synchronizes(*step.statement);
    const bool writes = step.role != Role::Load;
    // A sum takes effect after every store, but each claim on a counter reads it at once.
    const bool watches =
        (step.may_follow_atomic || (writes && about.counts)) && (!is_shared || about.uses_shared);
    if (!watches && !polls && (!writes || is_shared)) return {};
    return {"jitcast_access", When::Before,
            (watches ? Watch : 0U) | (writes ? Journal : 0U) | (polls ? Poll : 0U)};
  }

  void add_hooks() {
    std::vector<std::string>& places = survey_.about.places;
    // A fault that no one instruction finds is about the first place.
    if (const Step* counter = first_counter()) places.push_back(counter->place);
    for (const Step& step : steps_) {
      Hook hook = hook_for(step);
      if (hook.function.empty()) continue;
      hook.place =
          static_cast<std::size_t>(std::find(places.begin(), places.end(), step.place) - places.begin());
      if (hook.place == places.size()) places.push_back(step.place);
      survey_.hooks[step.statement] = hook;
    }
  }

  const ptx::Module& module_;
  Survey survey_;
  std::vector<Step> steps_;
};

}  // namespace

Survey survey(const ptx::Module& module, const Places& places, const Item& kernel, bool allows) {
  return Surveyor(module, places, kernel).run(allows);
}

}  // namespace jitcast::deterministic
