#include "archive/upkeep/uses.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "archive/format.hpp"
#include "archive/names.hpp"
#include "base/file.hpp"

namespace jitcast::upkeep {

Uses read_uses(Walk& walk) {
  Uses uses;
  std::size_t failures = walk.failures();
  const auto is_record = [](std::string_view name) { return use_named(name).has_value(); };
  walk.each_file(UseFolder, is_record, [&](const Listed& file) {
    walk.on_file(file.name, [&] {
      try {
        const std::string text = File(walk.folder() / file.name, O_RDONLY | O_NONBLOCK).read_all();
        decode_use(text, use_named(file.name.substr(file.name.find('/') + 1)).value(), uses.days);
        uses.files.push_back(file);
      } catch (const BadFile& bad) {
        const bool is_newer = bad.trouble() == Trouble::NewerFormat;
        (is_newer ? uses.closed : uses.unfinished).push_back(file);
        if (is_newer) throw;
      } catch (const std::system_error& error) {
        if (error.code() == std::errc::permission_denied) {
          uses.closed.push_back(file);
          ++failures;
        }
        throw;
      }
    });
  });
  uses.complete = walk.failures() == failures;
  return uses;
}

void replace_uses(Walk& walk, const Uses& uses) {
  if (!uses.days.empty()) {
    // The nonce makes the name new. Else two merges could each end in a file that the other removes.
    const std::string text = encode_use(uses.days, nonce());
    const std::string stem = walk.folder() / fmt::format("{}/{}", UseFolder, Digest::of(text).hex());
    try {
      write_atomically(stem + UseSuffix, stem + Temporary, text);
      sync_folder(walk.folder() / UseFolder);
    } catch (const std::system_error& error) {
      return walk.add(UseFolder, Trouble::Unavailable, error.what());
    }
  }
  for (const Listed& file : uses.files) walk.remove(file.name);
}

}  // namespace jitcast::upkeep
