#include "upkeep/packing.hpp"

#include <unistd.h>

#include <algorithm>

#include "archive/names.hpp"
#include "upkeep/policy.hpp"
#include "upkeep/uses.hpp"

namespace jitcast::upkeep {
namespace {

constexpr std::size_t ManyFiles = 64;

bool has_many_loose_files(Tour& tour) {
  std::size_t count = 0;
  for (const std::string& subfolder : tour.loose_folders()) {
    count +=
        tour.list(subfolder, [&](std::string_view name) { return entry_named(subfolder, name).has_value(); })
            .size();
    if (count >= ManyFiles) return true;
  }
  return false;
}

bool is_being_packed(Tour& tour) {
  constexpr std::uint64_t TenMinutes = 600'000'000'000;
  const auto names =
      tour.list(PackFolder, [](std::string_view name) { return is_pack_name(name, Temporary); });
  return std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    const std::optional<Listed> file = tour.look_at(name);
    return file && file->modified + TenMinutes > now();
  });
}

}  // namespace

Rewritten merge_small_files(Tour& tour, std::vector<StoredFile> files) {
  std::vector<std::uint64_t> pack_sizes;
  std::uint64_t loose_bytes = 0;
  for (const StoredFile& file : files) {
    if (file.entry) {
      loose_bytes += file.bytes;
    } else {
      pack_sizes.push_back(file.bytes);
    }
  }
  const std::uint64_t largest = largest_pack_to_merge(pack_sizes, loose_bytes);
  std::erase_if(files, [&](const StoredFile& file) { return !file.entry && file.bytes > largest; });
  if (files.size() == 1 && !files.front().entry) return {};
  return rewrite(tour, files);
}

Rewritten pack(Tour& tour) {
  const Rewritten rewritten = merge_small_files(tour, survey(tour));
  if (const Uses uses = read_uses(tour); uses.files.size() > 1) replace_uses(tour, uses);
  return rewritten;
}

bool is_due_for_packing(const Archive& archive, const std::vector<Fingerprint>& kernels) {
  Tour tour(archive.folder());
  const bool all_packed = std::all_of(kernels.begin(), kernels.end(),
                                      [&](const Fingerprint& it) { return archive.is_packed(it); });
  const auto is_record = [](std::string_view name) { return use_named(name).has_value(); };
  return ((!all_packed && has_many_loose_files(tour)) ||
          tour.list(UseFolder, is_record).size() >= ManyFiles) &&
         ::access(archive.folder().path().c_str(), W_OK) == 0 && !is_being_packed(tour);
}

}  // namespace jitcast::upkeep
