#include "archive/upkeep/verify.hpp"

#include <fmt/format.h>

#include "terminal.hpp"
#include "upkeep.hpp"

namespace jitcast::cli {

ExitStatus verify(const CommonArguments& common, bool repair) {
  const Folder folder(archive_of(common));
  // A mistyped path must not pass for a sound archive.
  if (const std::string why = why_missing(folder); !why.empty()) throw Error(ErrorCode::Input, why);
  upkeep::Walk walk(folder);
  const upkeep::Verified verified = upkeep::verify(walk, repair);
  std::size_t damaged = 0;
  std::size_t repaired = 0;
  std::size_t newer = 0;
  for (const upkeep::Finding& it : walk.findings()) {
    if (it.trouble == Trouble::Damaged) ++damaged;
    if (it.trouble == Trouble::NewerFormat) ++newer;
    if (it.repaired) ++repaired;
  }
  std::string text = fmt::format("Checked {}: {}, {}", counted(verified.files, "file"),
                                 counted(verified.kernels, "sound kernel"), counted(damaged, "damaged file"));
  if (repair) text += fmt::format(", {} repaired", repaired);
  if (newer > 0) text += fmt::format(". Skipped {} of a newer format", counted(newer, "file"));
  if (walk.failures() > 0) text += ". Not all could be read or written";
  return conclude(common, walk,
                  {{"files", verified.files},
                   {"kernels", verified.kernels},
                   {"damaged", damaged},
                   {"repaired", repaired}},
                  text + ".");
}

}  // namespace jitcast::cli
