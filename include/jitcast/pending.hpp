#pragma once

#include <memory>
#include <vector>

#include "jitcast/export.h"
#include "jitcast/result.hpp"

namespace jitcast {

struct PendingData;

/// A batch that `begin_all` has started. It may outlive its cache. Not thread-safe. The thread that
/// began it does not end, not even by `exit`, before its compiles have.
class JITCAST_API Pending {
 public:
  Pending(Pending&& other) noexcept;
  Pending& operator=(Pending&& other) noexcept;
  /// Without `wait`, it lets this process's compiles end and drops the results. That calls no collective, so
  /// all ranks must wait or none.
  ~Pending();

  /// What `get_all` would have returned. Collective if `begin_all` was. Throws Error at a second call.
  [[nodiscard]] std::vector<Result> wait();

 private:
  friend struct PendingData;
  explicit Pending(std::unique_ptr<PendingData> data);
  std::unique_ptr<PendingData> data_;
};

}  // namespace jitcast
