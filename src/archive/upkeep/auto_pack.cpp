#include "archive/upkeep/auto_pack.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "archive/heartbeat.hpp"
#include "archive/upkeep/pack_writer.hpp"
#include "archive/upkeep/packing.hpp"

namespace jitcast::upkeep {
namespace {

constexpr std::size_t ManyFiles = 64;
constexpr std::uint64_t TenMinutes = 600'000'000'000;

bool has_many_loose_files(Walk& walk) {
  std::size_t count = 0;
  for (const std::string& subfolder : walk.loose_folders()) {
    count += walk.loose_files(subfolder).size();
    if (count >= ManyFiles) return true;
  }
  return false;
}

bool is_being_packed(Walk& walk) {
  const auto names =
      walk.list(PackFolder, [](std::string_view name) { return is_pack_name(name, Temporary); });
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    const std::optional<Listed> file = walk.look_at(name);
    return file && file->modified + TenMinutes > now();
  });
}

bool is_due(const Archive& archive, const std::vector<Fingerprint>& kernels) {
  Walk walk(archive.folder());
  const bool all_packed = std::all_of(kernels.begin(), kernels.end(),
                                      [&](const Fingerprint& it) { return archive.is_packed(it); });
  archive.close_packs();
  const auto is_record = [](std::string_view name) { return use_named(name).has_value(); };
  return ((!all_packed && has_many_loose_files(walk)) ||
          walk.list(UseFolder, is_record).size() >= ManyFiles) &&
         ::access(archive.folder().path().c_str(), W_OK) == 0 && !is_being_packed(walk);
}

bool would_hide_kernels(Walk& walk) {
  mode_t modes = 0;
  walk.each_stored_file([&](const Listed& file) { modes |= file.mode; });
  return PackWriter(walk.folder()).hides_from(modes);
}

}  // namespace

std::vector<Finding> pack_if_due(const Archive& archive, const std::vector<Fingerprint>& kernels) {
  if (!is_due(archive, kernels)) return {};
  // The jobs of an array end together, before any has begun its pack. The name changes with the time, so
  // the claim of a dead packer needs no takeover.
  const ClaimName claim{Digest::of(fmt::format("pack {}", now() / TenMinutes)), {}};
  try {
    create_claim_file(archive.folder(), claim);
  } catch (const std::system_error&) {
    return {};
  }
  Walk walk(archive.folder());
  walk.on_file(PackFolder, [&] {
    if (!would_hide_kernels(walk)) {
      pack(walk);
      return;
    }
    walk.add(PackFolder, Trouble::Setting,
             fmt::format("{} stays unpacked, because with this umask fewer users could read a pack than can "
                         "read its files",
                         archive.folder().path().native()));
  });
  discard_claim_file(archive.folder(), claim);
  return walk.findings();
}

}  // namespace jitcast::upkeep
