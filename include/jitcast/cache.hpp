#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "jitcast/artifact.hpp"
#include "jitcast/export.h"
#include "jitcast/pending.hpp"
#include "jitcast/request.hpp"
#include "jitcast/result.hpp"
#include "jitcast/settings.hpp"

namespace jitcast {

class ProcessEngine;

/// What one cache has done in this process.
struct Counters {
  std::uint64_t requests = 0;      ///< Requests made of it.
  std::uint64_t memory_hits = 0;   ///< Of those, answered from memory.
  std::uint64_t failures = 0;      ///< Of those, answered with an error.
  std::uint64_t archive_hits = 0;  ///< Artifacts that this process read from an archive, for any rank.
  std::uint64_t compiles = 0;      ///< Runs of NVRTC by this process, for any rank, failed ones too.
  std::uint64_t waits = 0;  ///< Kernels for which it waited, for any rank, because another had claimed them.
  std::uint64_t memory_bytes = 0;  ///< What the memory tier holds now.
  std::uint64_t links = 0;         ///< Runs of nvJitLink, counted as `compiles` are.
};

/// Kernels from memory, else from an archive, else from the compiler. Every method is thread-safe.
///
/// Trouble with an archive is a warning and never an error. No call uses libhdf5, or leaves a file of an
/// archive open. The compiler runs in worker processes, and the child of a fork may go on using the cache.
class JITCAST_API Cache {
 public:
  /// Reads the configuration files, and no other. If one is wrong, each request fails with the reason.
  explicit Cache(const Settings& settings = {});
  Cache(Cache&& other) noexcept;
  Cache& operator=(Cache&& other) noexcept;
  ~Cache();

  /// Threads and processes that want the same kernel share one compile. Throws Error if the request fails.
  Artifact get(const Request& request);
  /// One result for each request, in order. Misses compile in parallel, and a failure affects no other
  /// result.
  [[nodiscard]] std::vector<Result> get_all(std::span<const Request> requests);
  [[nodiscard]] std::vector<Result> get_all(std::initializer_list<Request> requests) {
    return get_all(std::span(requests));
  }
  /// Starts `get_all` on another thread, under the scopes and the device of this one.
  [[nodiscard]] Pending begin_all(std::span<const Request> requests);
  [[nodiscard]] Pending begin_all(std::initializer_list<Request> requests) {
    return begin_all(std::span(requests));
  }
  /// Files count as the cache first read them. After this call it reads them again.
  void refresh();
  [[nodiscard]] Counters counters() const;

 private:
  std::shared_ptr<ProcessEngine> engine_;
};

}  // namespace jitcast
