#pragma once

#include <atomic>
#include <future>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "cache/answer.hpp"
#include "cache/memory.hpp"
#include "cache/reporter.hpp"
#include "cache/tiers.hpp"
#include "core/request_data.hpp"
#include "core/unit.hpp"
#include "jitcast/cache.hpp"
#include "seal/file_cache.hpp"
#include "seal/toolkit.hpp"

namespace jitcast {

/// A request after sealing: a unit, or the failure that stopped it.
struct Sealed {
  std::shared_ptr<const Unit> unit;
  Fingerprint fingerprint;
  Answer failure;
  std::vector<FileCache::Key> consulted;
};

/// A unit's answer, and what would keep it out of an archive.
struct Built {
  Answer answer;
  std::string mismatch;  ///< Compiled::mismatch

  static Built stored(ArtifactPtr artifact) { return {{std::move(artifact), Origin::Archive}, {}}; }
  static auto fields(auto& self) { return std::tie(self.answer, self.mismatch); }
};

/// One process's cache. `get` and `get_all` go the whole way; the collective takes the steps one by one.
/// Thread-safe. A failure is an Answer and is never thrown.
class Engine {
 public:
  explicit Engine(const Settings& settings);

  Result get(const Request& request);
  std::vector<Result> get_all(std::span<const Request> requests);
  void refresh();
  [[nodiscard]] Counters counters() const;

  /// What `before_read` throws passes through, unless it is a std::exception.
  Sealed seal(const RequestData& request, const ToolkitChoice& toolkit, FileCache::ReadHook before_read = {});
  /// `rank` goes into the artifact's provenance.
  Built build(const Unit& unit, int rank);
  /// To the shared archive.
  void publish(const Unit& unit, const Built& built, Warnings& warnings);
  void keep_on_node(const Unit& unit, const Built& built, Warnings& warnings);
  /// Counts a request, and turns its answer into the caller's result.
  Result deliver(const Answer& answer);

  /// The files of the requests that failed in `get` or `get_all` since the last call.
  KeySet take_failed_files();

  Memory& memory() { return memory_; }
  Tiers& tiers() { return tiers_; }
  FileCache& files() { return files_; }
  Reporter& reporter() { return reporter_; }
  [[nodiscard]] const ToolkitChoice& toolkit() const { return toolkit_; }

 private:
  struct Errand;

  bool starts_flight(Errand& errand);
  std::optional<Answer> pursue(Errand& errand);
  std::optional<Clock::duration> step(Errand& errand);
  Result conclude(const RequestData& request, const Sealed& sealed, const Answer& obtained,
                  std::uint64_t epoch);

  ToolkitChoice toolkit_;
  unsigned max_compiles_;
  Tiers tiers_;
  Memory memory_;
  FileCache files_;
  Reporter reporter_;

  std::mutex flights_mutex_;
  std::unordered_map<Fingerprint, std::shared_future<Answer>> flights_;

  std::mutex failed_files_mutex_;
  KeySet failed_files_;

  std::atomic<std::uint64_t> requests_ = 0;
  std::atomic<std::uint64_t> memory_hits_ = 0;
  std::atomic<std::uint64_t> failures_ = 0;
  std::atomic<std::uint64_t> compiles_ = 0;
};

/// One of each fingerprint, the largest first so that the longest compile does not start last.
std::vector<const Sealed*> distinct_units(const std::vector<Sealed>& sealed);

}  // namespace jitcast
