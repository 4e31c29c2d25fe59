#include <fmt/format.h>

#include <algorithm>

#include "archive/names.hpp"
#include "core/quantity.hpp"
#include "inspect.hpp"
#include "terminal.hpp"
#include "upkeep.hpp"
#include "upkeep/debris.hpp"

namespace jitcast::cli {

ExitStatus stats(const CommonArguments& common) {
  const Folder folder(archive_of(common));
  mention_if_missing(folder);
  upkeep::Tour tour(folder);
  const std::vector<upkeep::StoredFile> files = survey(tour);
  const upkeep::Totals totals = totals_of(tour, files);
  std::size_t claims = 0;
  std::size_t unfinished = 0;
  std::uint64_t unfinished_bytes = 0;
  for (const auto& [group, members] : find_unfinished(tour)) {
    ++(group.starts_with(ClaimFolder) ? claims : unfinished);
    unfinished_bytes += members.front().bytes;
  }

  Json json = json_of(totals);
  json.update({{"claims", claims},
               {"unfinished_files", unfinished},
               {"unfinished_bytes", unfinished_bytes},
               {"oldest", nullptr},
               {"newest", nullptr}});
  std::vector<Row> rows{
      {"archive", folder.path()},
      {"kernels", std::to_string(totals.kernels)},
      {"size", size_text(totals.bytes)},
      {"packs", std::to_string(totals.packs)},
      {"loose files", std::to_string(totals.loose_files)},
      {"records of use", std::to_string(totals.use_files)},
      {"claims", std::to_string(claims)},
      {"unfinished files", fmt::format("{} ({})", unfinished, size_text(unfinished_bytes))}};
  if (const std::vector<IndexRow> kernels = distinct_rows(files); !kernels.empty()) {
    const auto [oldest, newest] =
        std::minmax_element(kernels.begin(), kernels.end(),
                            [](const IndexRow& a, const IndexRow& b) { return a.stored < b.stored; });
    for (const auto& [name, row] : {std::pair{"oldest", oldest}, {"newest", newest}}) {
      json[name] = utc_time(static_cast<double>(row->stored) / 1e9);
      rows.push_back({name, json[name]});
    }
  }
  return conclude(common, tour, std::move(json), table_text(rows));
}

}  // namespace jitcast::cli
