#include <fmt/format.h>

#include "archive/upkeep/packing.hpp"
#include "terminal.hpp"
#include "upkeep.hpp"

namespace jitcast::cli {

ExitStatus pack(const CommonArguments& common) {
  const Folder folder(archive_of(common));
  mention_if_missing(folder);
  upkeep::Walk walk(folder);
  const upkeep::Rewritten packed = upkeep::pack(walk);
  const upkeep::Totals totals = totals_of(walk, survey(walk));
  Json json = json_of(totals);
  json["packed_kernels"] = packed.kernels;
  json["packed_files"] = packed.files;
  return conclude(common, walk, std::move(json),
                  fmt::format("Packed {} from {}.\nThe archive holds {}.", counted(packed.kernels, "kernel"),
                              counted(packed.files, "file"), text_of(totals)));
}

}  // namespace jitcast::cli
