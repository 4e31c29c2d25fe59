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

Stages::Stages(const std::vector<Wanted>& units, Run run, Anywhere anywhere)
    : run_(std::move(run)), anywhere_(std::move(anywhere)) {
  std::vector<Wanted> links;
  for (const Wanted& it : units) (it.unit->is_link() ? links : compiles_).push_back(it);
  links = distinct(links);
  has_links_ = anywhere_(!links.empty());
  if (has_links_) found_links_ = run_(links, Stage::Look);
  for (const Wanted& link : links) {
    if (found_links_.contains(link.fingerprint)) continue;
    missing_links_.push_back(link);
    for (const LinkInput& input : link.unit->inputs) {
      if (input.unit) compiles_.push_back({input.fingerprint, input.unit, link.toolkit});
    }
  }
  compiles_ = distinct(compiles_);
}

AnswersByFingerprint Stages::finish(AnswersByFingerprint compiled) {
  AnswersByFingerprint answers = std::move(compiled);
  answers.merge(found_links_);
  std::vector<Wanted> ready;
  for (const Wanted& link : missing_links_) prepare(link, answers, ready);
  if (has_links_ && anywhere_(!ready.empty())) answers.merge(run_(distinct(ready), Stage::Make));
  return answers;
}

}  // namespace jitcast
