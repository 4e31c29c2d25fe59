#include "inspect.hpp"
#include "terminal.hpp"

namespace jitcast::cli {

ExitStatus extract(const CommonArguments& common, const std::string& fingerprint, const std::string& out) {
  const Entry entry = find_entry(Archive(archive_of(common)), fingerprint);
  write_file(out, entry.artifact.image);
  if (common.json) print_json(summary_of(entry.artifact));
  return Fine;
}

}  // namespace jitcast::cli
