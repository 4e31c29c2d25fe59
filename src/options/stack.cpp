#include "options/stack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace jitcast {
namespace {

const TargetData& no_target() {
  static const TargetData none{std::string(DefaultTarget)};
  return none;
}

const TargetData& look_up(const TargetData& target, const Targets& targets) {
  if (!target.by_name) return target;
  if (const auto found = targets.find(target.name); found != targets.end()) return *found->second;
  std::string known(DefaultTarget);
  for (const auto& it : targets) known.append(", ").append(it.first);
  const std::string place = target.options.place_of("");
  throw Error(ErrorCode::Input,
              fmt::format("unknown target \"{}\"{}; the configuration has {}", printable(target.name),
                          place.empty() ? "" : " in " + place, known));
}

void check(const Layer& layer) {
  if (const std::string fault = layer.fault(); !fault.empty()) throw Error(ErrorCode::Input, fault);
}

}  // namespace

Digest Defaults::key() const {
  Encoder encoder;
  for (const Layer& layer : layers) encoder(layer.key());
  for (const auto& it : targets) encoder(it.second->key());
  return digest_of(encoder.take(), problem);
}

std::vector<const Layer*> Defaults::stacked() const {
  std::vector<const Layer*> pointers;
  pointers.reserve(layers.size());
  for (const Layer& layer : layers) pointers.push_back(&layer);
  return pointers;
}

TargetPtr find_target(const Targets& targets, const std::string& name, const std::string& place) {
  const auto found = targets.find(name);
  if (found != targets.end()) return found->second;
  std::string known;
  for (const auto& it : targets) known.append(known.empty() ? ", where there is " : ", ").append(it.first);
  return TargetData::named(name, place.empty() ? place : place + known);
}

Stack::Stack(std::vector<const Layer*> layers, const Targets& targets)
    : layers_(std::move(layers)), target_(&no_target()) {
  for (const Layer* layer : layers_) check(*layer);
  const auto chooser =
      std::find_if(layers_.rbegin(), layers_.rend(), [](const Layer* it) { return it->target != nullptr; });
  if (chooser == layers_.rend()) return;
  target_ = &look_up(*(*chooser)->target, targets);
  layers_.insert(std::prev(chooser.base()), &target_->options);
}

Stack Stack::under(const Layer& layer) const {
  check(layer);
  Stack stack = *this;
  stack.layers_.push_back(&layer);
  return stack;
}

Stack::Choice Stack::choose(const TypedOption& option) const {
  bool may_be_implied = !option.with_fast_math.empty();
  for (auto it = layers_.rbegin(); it != layers_.rend(); ++it) {
    const TypedValues& set = (*it)->typed;
    if (const auto found = set.find(option.name); found != set.end()) return {found->second, *it};
    if (!may_be_implied || !set.contains("fast_math")) continue;
    if ((*it)->is_on("fast_math")) return {std::string(option.with_fast_math), *it, true};
    may_be_implied = false;
  }
  return {std::string(option.initial)};
}

const Layer* Stack::definer(std::string_view macro) const {
  const auto found = std::find_if(layers_.rbegin(), layers_.rend(), [&](const Layer* layer) {
    return std::any_of(layer->defines.begin(), layer->defines.end(),
                       [&](const Define& it) { return it.name == macro; });
  });
  return found == layers_.rend() ? nullptr : *found;
}

OptionValues Stack::flatten() const {
  OptionValues all;
  for (const TypedOption& option : TypedOptions) all.typed.emplace(option.name, choose(option).value);
  std::unordered_map<std::string_view, const Layer*> definers;
  for (const Layer* layer : layers_) {
    for (const Define& define : layer->defines) definers[define.name] = layer;
  }
  for (const Layer* layer : layers_) {
    for (const Define& define : layer->defines) {
      if (definers.at(define.name) == layer) all.defines.push_back(define);
    }
    // NVRTC heeds the last of two words, and the first of two folders.
    all.words.insert(all.words.end(), layer->words.begin(), layer->words.end());
    all.include_dirs.insert(all.include_dirs.begin(), layer->include_dirs.begin(), layer->include_dirs.end());
    all.pre_includes.insert(all.pre_includes.end(), layer->pre_includes.begin(), layer->pre_includes.end());
    if (layer->output != Output{}) all.output = layer->output;
    all.search_beside = all.search_beside && layer->search_beside;
  }
  return all;
}

}  // namespace jitcast
