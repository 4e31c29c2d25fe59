#pragma once

#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "cache/answer.hpp"
#include "cache/explainer.hpp"
#include "cache/hooks.hpp"
#include "cache/memory.hpp"
#include "cache/reporter.hpp"
#include "cache/stages.hpp"
#include "cache/tiers.hpp"
#include "config/config.hpp"
#include "core/private.hpp"
#include "core/snapshot.hpp"
#include "core/unit.hpp"
#include "jitcast/cache.hpp"
#include "seal/file_cache.hpp"
#include "seal/kept_inputs.hpp"
#include "seal/toolkit.hpp"
#include "toolchain/toolchain.hpp"

namespace jitcast {

/// A request as the asking thread saw it: with its scopes, and its device.
struct Asked {
  Digest key;               ///< Of the request, in the memory tier.
  std::uint64_t epoch = 0;  ///< The memory tier's, before any file was read.
  std::optional<Snapshot> snapshot{};
  Answer answer{};       ///< If it is not open: from memory, or why it cannot be resolved.
  bool is_open = false;  ///< It has a snapshot, here or in another process.
};

/// Requests that another process with the same defaults has resolved: for each `key_here`, Snapshot::native.
using ResolvedElsewhere = std::map<Digest, std::string>;

/// A request after sealing: a unit, or the failure that stopped it.
struct Sealed {
  std::shared_ptr<const Unit> unit;
  Fingerprint fingerprint;
  Answer failure;
  std::vector<FileCache::Key> consulted;
  std::string toolkit;                       ///< The folder that was chosen.
  std::shared_ptr<const Warnings> warnings;  ///< Null if there are none.

  void add_warnings(Warnings& to) const {
    if (warnings) to.add(*warnings);
  }
};

/// One process's cache. `get` and `get_all` go the whole way; the collective takes the steps one by one.
/// Thread-safe. A failure is an Answer and is never thrown.
class JITCAST_PRIVATE Engine {
 public:
  /// `parents` is the engine that this one replaces in the child of a fork.
  explicit Engine(const Config& config, Hooks hooks = {}, const Engine* parents = nullptr);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  Result get(const Request& request);
  std::vector<Result> get_all(std::span<const Request> requests);
  void refresh();
  [[nodiscard]] Counters counters() const;

  /// The part of `get_all` that belongs on the asking thread. It touches no file.
  std::vector<Asked> ask(std::span<const Request> requests, const ResolvedElsewhere& resolved = {});
  /// The rest of it.
  std::vector<Result> fulfil(std::span<const Asked> asked);
  /// Claims, compiles and publishes misses of a collective, as `get` would. `rank` is as for `build`.
  AnswersByFingerprint make(const std::vector<Wanted>& units, unsigned threads, int rank, Warnings& warnings);

  /// Under this thread's scopes.
  Sealed resolve_and_seal(const RequestData& request);
  /// What `before_read` throws passes through, unless it is a std::exception.
  Sealed seal(const Snapshot& snapshot, const ToolkitChoice& toolkit, FileCache::ReadHook before_read = {});
  /// For a miss whose compile could start now. The caller keeps `bid` until it has published.
  /// Past the deadline, there is a failure in place of the turn.
  Turn take_turn(const Unit& unit, Bid& bid, Warnings& warnings);
  /// `rank` goes into the artifact's provenance.
  Answer build(const Unit& unit, int rank);
  /// To the shared archive.
  void publish(const Unit& unit, const Answer& built, Warnings& warnings);
  /// For what another process has made and published, whose archive may not be this one's.
  void publish_if_missing(const Unit& unit, const Answer& made, Warnings& warnings);
  void keep_on_node(const Unit& unit, const Answer& built, Warnings& warnings);
  /// Counts a request, and turns its answer into the caller's result.
  Result deliver(const Answer& answer);

  /// Ends a call of many requests.
  void end_batch(Warnings& warnings);

  /// The files of the requests that failed in `get` or `get_all` since the last call.
  KeySet take_failed_files();

  Memory& memory() { return memory_; }
  Tiers& tiers() { return tiers_; }
  FileCache& files() { return files_; }
  [[nodiscard]] const Hooks& hooks() const { return hooks_; }
  [[nodiscard]] const Toolchain& toolchain() const { return toolchain_; }
  Reporter& reporter() { return reporter_; }
  [[nodiscard]] unsigned max_compiles() const { return max_compiles_; }
  [[nodiscard]] const Defaults& defaults() const { return defaults_; }
  [[nodiscard]] const ToolkitChoice& toolkit() const { return toolkit_; }

 private:
  struct Errand;

  /// What the stages of one call share.
  struct Call {
    std::size_t threads = 1;
    std::optional<Progress> progress{};
    Warnings warnings{};
    int rank = -1;  ///< In a collective.
  };

  Asked ask_one(const Request& request, const ResolvedElsewhere& resolved = {});
  Sealed seal_if_needed(const Asked& asked);
  ArtifactPtr look_up(const Wanted& wanted, Warnings& warnings);
  bool starts_flight(Errand& errand);
  std::optional<Answer> pursue(Errand& errand);
  std::optional<Clock::duration> step(Errand& errand);
  void advance(Call& call, std::size_t done, std::size_t more_to_do = 0);
  AnswersByFingerprint look_for(const std::vector<Wanted>& units, Call& call);
  AnswersByFingerprint run_errands(const std::vector<Wanted>& units, Stage stage, Call& call);
  AnswersByFingerprint obtain(std::span<const Sealed> sealed, Call& call);
  void observe(std::span<const Asked> asked, std::span<const Sealed> sealed,
               const AnswersByFingerprint& answers, Warnings& warnings) const;
  void end_single(Warnings& warnings);
  Result conclude(const Asked& asked, const Sealed& sealed, const AnswersByFingerprint& answers);

  Hooks hooks_;
  Defaults defaults_;
  ToolkitChoice toolkit_;
  unsigned max_compiles_;
  std::chrono::milliseconds compile_timeout_;
  Toolchain toolchain_;
  Tiers tiers_;
  std::optional<Explainer> explainer_;
  Memory memory_;
  FileCache files_;
  KeptInputs kept_inputs_;
  Reporter reporter_;

  std::mutex flights_mutex_;
  std::unordered_map<Fingerprint, std::shared_future<Answer>> flights_;

  std::mutex failed_files_mutex_;
  KeySet failed_files_;

  std::atomic<bool> has_met_native_ = false;
  std::atomic<std::uint64_t> requests_ = 0;
  std::atomic<std::uint64_t> memory_hits_ = 0;
  std::atomic<std::uint64_t> failures_ = 0;
};

}  // namespace jitcast
