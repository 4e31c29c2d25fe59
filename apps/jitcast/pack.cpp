#include <fmt/format.h>

#include "terminal.hpp"
#include "upkeep.hpp"
#include "upkeep/packing.hpp"

namespace jitcast::cli {

ExitStatus pack(const CommonArguments& common) {
  const Folder folder(archive_of(common));
  mention_if_missing(folder);
  upkeep::Tour tour(folder);
  const upkeep::Rewritten packed = upkeep::pack(tour);
  const upkeep::Totals totals = totals_of(tour, survey(tour));
  Json json = json_of(totals);
  json["packed_kernels"] = packed.kernels;
  json["packed_files"] = packed.files;
  return conclude(common, tour, std::move(json),
                  fmt::format("Packed {} from {}.\nThe archive holds {}.", counted(packed.kernels, "kernel"),
                              counted(packed.files, "file"), text_of(totals)));
}

}  // namespace jitcast::cli
