#include "cache/stages.hpp"

#include <fmt/format.h>

namespace jitcast {
namespace {

/// The largest first, so that the longest compile does not start last.
std::vector<Wanted> distinct(const std::vector<Wanted>& units) {
  std::map<std::pair<std::size_t, Fingerprint>, const Wanted*, std::greater<>> by_size;
  for (const Wanted& it : units) by_size.try_emplace({it.unit->size(), it.fingerprint}, &it);
  std::vector<Wanted> list;
  list.reserve(by_size.size());
  for (const auto& [key, it] : by_size) list.push_back(*it);
  return list;
}

/// Adds `link` to `ready`, with its inputs' artifacts in place of their units. If one failed, so has the
/// link.
void prepare(const Wanted& link, AnswersByFingerprint& answers, std::vector<Wanted>& ready) {
  Unit unit = *link.unit;
  for (LinkInput& input : unit.inputs) {
    if (!input.unit) continue;
    const Answer& answer = answers.at(input.fingerprint);
    if (!answer.artifact) {
      const bool is_kernel = &input == unit.inputs.data();
      answers[link.fingerprint] = is_kernel ? answer : answer.about("its fragment " + input.source);
      return;
    }
    input.unit = nullptr;
    input.artifact = answer.artifact;
  }
  ready.push_back({link.fingerprint, std::make_shared<const Unit>(std::move(unit)), link.toolkit});
}

}  // namespace

AnswersByFingerprint obtain_in_stages(
    const std::vector<Wanted>& units,
    const std::function<AnswersByFingerprint(const std::vector<Wanted>& units, Stage stage)>& run,
    const std::function<bool(bool)>& anywhere) {
  std::vector<Wanted> compiles;
  std::vector<Wanted> links;
  for (const Wanted& it : units) (it.unit->is_link() ? links : compiles).push_back(it);
  if (!anywhere(!links.empty())) return run(distinct(compiles), Stage::Fetch);

  links = distinct(links);
  AnswersByFingerprint answers = run(links, Stage::Look);
  std::erase_if(links, [&](const Wanted& it) { return answers.contains(it.fingerprint); });
  for (const Wanted& link : links) {
    for (const LinkInput& input : link.unit->inputs) {
      if (input.unit) compiles.push_back({input.fingerprint, input.unit, link.toolkit});
    }
  }
  answers.merge(run(distinct(compiles), Stage::Fetch));

  std::vector<Wanted> ready;
  for (const Wanted& link : links) prepare(link, answers, ready);
  if (anywhere(!ready.empty())) answers.merge(run(distinct(ready), Stage::Make));
  return answers;
}

}  // namespace jitcast
