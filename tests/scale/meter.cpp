#include "meter.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace jitcast::scale {
namespace {

thread_local Meter* running = nullptr;

/// Precedes each block, because another rank, or none, may be running when it is freed.
struct alignas(std::max_align_t) Label {
  Meter* meter;
  std::size_t size;
};

}  // namespace

Meter* running_meter() { return running; }

Charge::Charge(Meter* meter) : before_(std::exchange(running, meter)) {}
Charge::~Charge() { running = before_; }

}  // namespace jitcast::scale

using jitcast::scale::Label;
using jitcast::scale::running;

// The forms for arrays, and those that do not throw, call these.
void* operator new(std::size_t size) {
  auto* label = static_cast<Label*>(std::malloc(sizeof(Label) + size));
  if (label == nullptr) throw std::bad_alloc();
  *label = {running, size};
  if (running != nullptr) running->peak_heap = std::max(running->peak_heap, running->heap += size);
  return label + 1;
}

void operator delete(void* block) noexcept {
  if (block == nullptr) return;
  Label* label = static_cast<Label*>(block) - 1;
  if (label->meter != nullptr) label->meter->heap -= label->size;
  std::free(label);
}

void operator delete(void* block, std::size_t) noexcept { operator delete(block); }
