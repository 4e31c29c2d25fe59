#include "base/deep_stack.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace jitcast {
namespace {

constexpr std::size_t StackBytes = std::size_t{512} << 20U;

rlim_t limit_on(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

bool memory_is_tight() { return std::min(limit_on(RLIMIT_AS), limit_on(RLIMIT_DATA)) / 64 < StackBytes; }

std::optional<pthread_t> start_on_deep_stack(const std::function<void()>& work) {
  if (memory_is_tight()) return std::nullopt;
  const auto run = [](void* context) -> void* {
    (*static_cast<const std::function<void()>*>(context))();
    return nullptr;
  };
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, StackBytes);
  pthread_t thread{};
  const int failure = ::pthread_create(&thread, &attributes, run, const_cast<std::function<void()>*>(&work));
  ::pthread_attr_destroy(&attributes);
  return failure == 0 ? std::optional(thread) : std::nullopt;
}

void run_on_deep_stack(const std::function<void()>& work) {
  const std::optional<pthread_t> thread = start_on_deep_stack(work);
  if (!thread) return work();
  ::pthread_join(*thread, nullptr);
}

}  // namespace jitcast
