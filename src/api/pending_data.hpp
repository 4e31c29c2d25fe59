#pragma once

#include <memory>
#include <vector>

#include "base/fork.hpp"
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
  /// In its place, in the child of a fork.
  virtual std::vector<Result> finish_in_child() = 0;

  [[nodiscard]] bool is_inherited() const { return depth != fork_depth(); }
  unsigned depth = fork_depth();

  static Pending share(std::unique_ptr<PendingData> data) { return Pending(std::move(data)); }
};

}  // namespace jitcast
