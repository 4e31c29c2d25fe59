#include "seal/kept_inputs.hpp"

#include <algorithm>

namespace jitcast {
namespace {

constexpr std::size_t MostKept = 8;
constexpr std::size_t PartsWorthKeeping = 16;

}  // namespace

LinkInput KeptInputs::get(const Digest& key, FileView& files,
                          const std::function<LinkInput(FileView&)>& seal) {
  const std::uint64_t generation = files.generation();
  {
    const std::lock_guard lock(mutex_);
    recent_.remove_if([&](const Kept& it) { return it.generation < generation; });
    const auto kept =
        std::find_if(recent_.begin(), recent_.end(), [&](const Kept& it) { return it.key == key; });
    if (kept != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, kept);
      files.note(kept->consulted);
      return kept->input;
    }
  }
  FileView own = files.afresh();
  LinkInput input;
  try {
    input = seal(own);
  } catch (...) {
    files.note(own.consulted());
    throw;
  }
  files.note(own.consulted());
  if (input.unit->parts.size() < PartsWorthKeeping) return input;
  const std::lock_guard lock(mutex_);
  recent_.push_front({key, generation, input, own.consulted()});
  if (recent_.size() > MostKept) recent_.pop_back();
  return input;
}

}  // namespace jitcast
