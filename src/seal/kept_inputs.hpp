#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "core/unit.hpp"
#include "seal/file_cache.hpp"

namespace jitcast {

/// The last few large inputs of links, sealed. Without them, each new operator would pay for following the
/// hundreds of headers of its kernel again. Thread-safe.
class KeptInputs {
 public:
  /// What `seal` gives, or gave for this `key` if no file has been forgotten since. `files` is always a view
  /// of the same cache, and notes the same files either way.
  LinkInput get(const Digest& key, FileView& files, const std::function<LinkInput(FileView&)>& seal);

 private:
  struct Kept {
    Digest key;
    std::uint64_t generation = 0;
    LinkInput input;
    std::vector<FileCache::Key> consulted;
  };

  std::mutex mutex_;
  std::list<Kept> recent_;
};

}  // namespace jitcast
