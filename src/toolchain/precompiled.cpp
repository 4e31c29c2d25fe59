#include "toolchain/precompiled.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <cstdlib>
#include <filesystem>

#include "toolchain/compile.hpp"
#include "toolchain/preamble.hpp"

namespace jitcast {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t MostFiles = 2;  // One for CUB has 170 MB.
constexpr std::uintmax_t RoomToSpare = std::uintmax_t{1} << 30U;

/// False unless the unit compiles and NVRTC's log has `done`. That line is then taken out.
bool compile_with(Unit unit, std::string option, std::string_view done, ArtifactData& artifact) try {
  // The warning is about the #line after the includes, and is wrong. NVRTC's own cache is kept out of this.
  unit.options.insert(unit.options.end(), {std::move(option), "--diag-suppress=20283", "--no-cache"});
  ArtifactData made = artifact;
  jitcast::compile(unit, made);
  const std::size_t at = made.log.find(done);
  if (at == std::string::npos) return false;
  const std::size_t begin = made.log.rfind('\n', at) + 1;
  made.log.erase(begin, std::min(made.log.find('\n', at), made.log.size()) + 1 - begin);
  artifact = std::move(made);
  return true;
} catch (const std::exception&) {
  return false;
}

bool is_limited(int resource) {
  rlimit limit{};
  return ::getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/// Null if the unit is not compiled.
std::shared_ptr<const File> make_header(const Unit& unit, ArtifactData& artifact) {
  std::error_code failure;
  std::string folder = fs::temp_directory_path(failure) / "jitcast-pch-XXXXXX";
  if (failure || is_limited(RLIMIT_FSIZE) || is_limited(RLIMIT_AS) || ::mkdtemp(folder.data()) == nullptr)
    return nullptr;
  const std::string path = folder + "/header";
  std::shared_ptr<const File> file;
  if (fs::space(folder, failure).available >= RoomToSpare &&
      compile_with(unit, "--create-pch=" + path, "creating precompiled header file", artifact)) {
    try {
      file = std::make_shared<const File>(path, O_RDONLY);
    } catch (const std::exception&) {
      file = nullptr;  // NVRTC's heap for it was too small.
    }
  }
  fs::remove_all(folder, failure);
  return file;
}

}  // namespace

Precompiled::Entry Precompiled::take_turn(const Digest& key) {
  const std::lock_guard lock(mutex_);
  Entry& entry = entries_[key];
  Entry before = entry;
  if (entry.state == State::Proven) entry.state = State::Making;
  if (std::erase(ready_, key) > 0) ready_.push_back(key);
  return before;
}

void Precompiled::settle(const Digest& key, State from, Entry entry) {
  const std::lock_guard lock(mutex_);
  if (entries_[key].state != from) return;
  std::erase(ready_, key);
  if (entry.file) ready_.push_back(key);
  entries_[key] = std::move(entry);
  if (ready_.size() <= MostFiles) return;
  // For good: preambles that take turns would otherwise be made again and again.
  entries_[ready_.front()] = {State::GivenUp, nullptr};
  ready_.pop_front();
}

void Precompiled::compile(const Unit& unit, ArtifactData& artifact) {
  const std::optional<Preamble> preamble = is_enabled ? Preamble::of(unit) : std::nullopt;
  if (!preamble) return jitcast::compile(unit, artifact);
  const Digest& key = preamble->key;
  const Entry entry = take_turn(key);

  if (entry.state == State::Proven) {
    std::shared_ptr<const File> file = make_header(preamble->unit, artifact);
    const bool is_made = file != nullptr;
    settle(key, State::Making, {is_made ? State::Ready : State::GivenUp, std::move(file)});
    if (is_made) return;
  } else if (entry.state == State::Ready) {
    const std::string option = fmt::format("--use-pch=/proc/self/fd/{}", entry.file->descriptor());
    if (compile_with(preamble->unit, option, "using precompiled header file", artifact)) {
      ++uses;
      return;
    }
  }
  jitcast::compile(unit, artifact);
  // The unit is sound, so a header that failed on it is not.
  if (entry.state == State::Ready) settle(key, State::Ready, {State::GivenUp, nullptr});
  if (entry.state == State::Unseen) settle(key, State::Unseen, {State::Proven, nullptr});
}

}  // namespace jitcast
