#include "archive/heartbeat.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/file.hpp"

namespace jitcast {
namespace {

std::string path_of(const Folder& folder, const ClaimName& name) {
  return folder / fmt::format("{}/{}", ClaimFolder, name.text());
}

bool try_create(const Folder& folder, const ClaimName& name) {
  try {
    create_claim_file(folder, name);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

void create_claim_file(const Folder& folder, const ClaimName& name) {
  folder.within(ClaimFolder, [&] { const File file(path_of(folder, name), O_WRONLY | O_CREAT | O_EXCL); });
}

void discard_claim_file(const Folder& folder, const ClaimName& name) {
  ::unlink(path_of(folder, name).c_str());
}

Heartbeat::Heartbeat(const Folder& folder, std::chrono::nanoseconds interval) : folder_(folder) {
  try {
    thread_ = std::jthread([this, interval](const std::stop_token& token) { run(token, interval); });
  } catch (const std::system_error&) {
    return;  // This process may start no more threads. Its claims last one lease.
  }
}

void Heartbeat::run(const std::stop_token& token, std::chrono::nanoseconds interval) {
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex_);
  while (!stopped.wait_for(lock, token, interval, [&] { return token.stop_requested(); })) {
    for (auto& [owner, beat] : latest_) {
      const ClaimName next{beat.fingerprint, owner, beat.number + 1};
      if (!try_create(folder_, next)) continue;
      if (beat.number > 0) discard_claim_file(folder_, beat);
      beat = next;
    }
  }
}

std::string Heartbeat::start(const Fingerprint& fingerprint) {
  const ClaimName first{fingerprint, nonce()};
  try_create(folder_, first);
  const std::lock_guard lock(mutex_);
  latest_[first.owner] = first;
  return first.owner;
}

void Heartbeat::stop(const std::string& owner) {
  std::unique_lock lock(mutex_);
  const ClaimName beat = latest_.extract(owner).mapped();
  lock.unlock();
  if (beat.number > 0) discard_claim_file(folder_, beat);
  discard_claim_file(folder_, {beat.fingerprint, owner});
}

}  // namespace jitcast
