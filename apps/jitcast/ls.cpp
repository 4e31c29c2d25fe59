#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "inspect.hpp"
#include "terminal.hpp"

namespace jitcast::cli {

ExitStatus ls(const CommonArguments& common) {
  const Archive archive(archive_of(common));
  ExitStatus status = Fine;
  const auto report = [&](const Warnings& warnings) {
    for (std::size_t kind = 0; kind < Warnings::Kinds; ++kind) {
      if (warnings.count.at(kind) == 0) continue;
      print_warning(warnings.first.at(kind));
      if (static_cast<Trouble>(kind) != Trouble::NewerFormat) status = Failed;
    }
  };
  Warnings of_listing;
  std::vector<Json> kernels;
  for (const Fingerprint& fingerprint : archive.list("", of_listing)) {
    Warnings of_entry;
    if (const std::optional<Entry> entry = archive.find(fingerprint, of_entry))
      kernels.push_back(summary_of(entry->artifact));
    report(of_entry);
  }
  report(of_listing);
  std::stable_sort(kernels.begin(), kernels.end(), [](const Json& a, const Json& b) {
    return std::tie(a["name"], a["arch"], a["created"]) < std::tie(b["name"], b["arch"], b["created"]);
  });

  if (kernels.empty() && status == Fine) {
    std::error_code ignored;
    fmt::print(stderr, "jitcast: {} {}\n", printable(archive.folder().path().native()),
               std::filesystem::exists(archive.folder().path(), ignored) ? "holds no kernels"
                                                                         : "does not exist yet");
  }
  if (common.json) {
    print_json(kernels);
  } else if (!kernels.empty()) {
    std::vector<Row> rows{{"FINGERPRINT", "NAME", "ARCH", "OUTPUT", "BYTES", "CREATED"}};
    for (const Json& it : kernels) {
      rows.push_back(
          {it["fingerprint"], it["name"], it["arch"], it["output"], it["size"].dump(), it["created"]});
    }
    print_table(rows);
  }
  return status;
}

}  // namespace jitcast::cli
