#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "archive/folder.hpp"
#include "archive/names.hpp"

namespace jitcast {

/// Shows that the claims of a process are alive, from a thread that lasts as long as this object.
/// Thread-safe.
///
/// A beat is a new name, because another client's cache hides writes to a file. Beat 0 stays until the end,
/// so that a waiter can tell this owner from the next. A beat that fails only invites a takeover.
class Heartbeat {
 public:
  Heartbeat(const Folder& folder, std::chrono::nanoseconds interval);

  /// Returns the owner.
  std::string start(const Fingerprint& fingerprint);
  void stop(const std::string& owner);

 private:
  void run(const std::stop_token& token, std::chrono::nanoseconds interval);

  const Folder& folder_;
  std::mutex mutex_;
  std::map<std::string, ClaimName> latest_;  ///< By owner.
  std::jthread thread_;
};

/// Makes an empty file in the folder of claims. Throws as Folder does, also if the name is taken.
void create_claim_file(const Folder& folder, const ClaimName& name);
/// A name that stays delays others by a lease, and does no other harm.
void discard_claim_file(const Folder& folder, const ClaimName& name);

}  // namespace jitcast
