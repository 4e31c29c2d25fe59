#include "jitcast/scope.hpp"

#include <utility>
#include <vector>

#include "base/encoding.hpp"
#include "options/scope_data.hpp"

namespace jitcast {
namespace {

// A plain pointer has no destructor, so it still works for a static Scope at the program's end.
thread_local Scope* innermost = nullptr;

}  // namespace

const ScopeData* ScopeData::of_this_thread() {
  return innermost == nullptr ? nullptr : of(innermost->inside_).get();
}

CapturedScope ScopeData::over(const ScopePtr& outer, const Layer& options) {
  CapturedScope captured;
  captured.data_ = std::make_shared<const ScopeData>(
      ScopeData{outer, options, digest_of(outer ? outer->key : Digest{}, options.key())});
  return captured;
}

Scope::Scope(const Options& options)
    : outer_(innermost), inside_(ScopeData::over(ScopeData::of(capture()), Layer::of(options))) {
  innermost = this;
}

Scope::Scope(const Target& target) : Scope(Options().target(target)) {}

Scope::Scope(CapturedScope captured) : outer_(innermost), replaces_(true), inside_(std::move(captured)) {
  innermost = this;
}

Scope::~Scope() {
  // A scope that is a member, or in an optional, can end before those that began inside it.
  std::vector<Scope*> younger;
  for (; innermost != this && innermost != nullptr; innermost = innermost->outer_)
    younger.push_back(innermost);
  if (innermost == this) innermost = outer_;
  for (; !younger.empty(); younger.pop_back()) {
    Scope& it = *younger.back();
    if (!it.replaces_)
      it.inside_ = ScopeData::over(ScopeData::of(capture()), ScopeData::of(it.inside_)->options);
    it.outer_ = std::exchange(innermost, &it);
  }
}

CapturedScope Scope::capture() { return innermost == nullptr ? CapturedScope() : innermost->inside_; }

}  // namespace jitcast
