#pragma once

#include <memory>
#include <vector>

#include "jitcast/pending.hpp"

namespace jitcast {

/// The rest of a batch, as one kind of cache does it.
struct PendingData {
  PendingData() = default;
  PendingData(const PendingData&) = delete;
  PendingData& operator=(const PendingData&) = delete;
  virtual ~PendingData() = default;

  /// Called at most once.
  virtual std::vector<Result> finish() = 0;

  static Pending share(std::unique_ptr<PendingData> data) { return Pending(std::move(data)); }
};

}  // namespace jitcast
