#include "archive/upkeep/gc.hpp"

#include <fmt/format.h>

#include "base/quantity.hpp"
#include "terminal.hpp"
#include "upkeep.hpp"

namespace jitcast::cli {
namespace {

upkeep::Limits limits_of(const GcArguments& arguments) {
  upkeep::Limits limits;
  if (arguments.max_size) limits.max_size = parse_size(*arguments.max_size);
  if (arguments.max_size && !limits.max_size) {
    throw Error(
        ErrorCode::Input,
        fmt::format("--max-size: \"{}\" is not a size; give a number with B, K, M, G or T, such as 20G",
                    *arguments.max_size));
  }
  if (arguments.older_than) limits.older_than = duration_of("--older-than", *arguments.older_than);
  return limits;
}

}  // namespace

ExitStatus gc(const CommonArguments& common, const GcArguments& arguments) {
  const upkeep::Limits limits = limits_of(arguments);
  const Config config = config_for_archive(common);
  if (!config.warning.empty()) print_warning(config.warning);
  const Folder folder(config.settings.archive);
  mention_if_missing(folder);
  upkeep::Walk walk(folder);
  const upkeep::Collected collected = collect(walk, limits, config.settings.lease, arguments.dry_run);

  Json json = json_of(collected.totals);
  json["dry_run"] = arguments.dry_run;
  json["removed"] = Json::array();
  std::string text;
  for (const Fingerprint& fingerprint : collected.kernels) {
    json["removed"].push_back(fingerprint.hex());
    if (arguments.dry_run) text.append(fingerprint.hex()).push_back('\n');
  }
  json["removed_bytes"] = collected.kernel_bytes;
  json["debris_files"] = collected.debris_files;
  json["debris_bytes"] = collected.debris_bytes;
  text += fmt::format("{} {} ({}) and {} of dead writers ({}).\nThe archive {} {}.",
                      arguments.dry_run ? "Would remove" : "Removed",
                      counted(collected.kernels.size(), "kernel"), size_text(collected.kernel_bytes),
                      counted(collected.debris_files, "file"), size_text(collected.debris_bytes),
                      arguments.dry_run ? "still holds" : "holds", text_of(collected.totals));
  return conclude(common, walk, std::move(json), text);
}

}  // namespace jitcast::cli
