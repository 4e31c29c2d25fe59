#include "worker/stand_ins.hpp"

#include <charconv>

namespace jitcast::worker {
namespace {

/// NVRTC hashes its files by this part alone, so one name for all would make each #include search them all.
std::string leaf_for(std::uint32_t file) { return std::to_string(file).append(StandInEnding); }

/// Takes `opening`, a number and a slash from the front of `path`, if they are there.
std::optional<std::uint32_t> take_number(std::string_view opening, std::string_view& path) {
  if (!path.starts_with(opening)) return std::nullopt;
  std::uint32_t number = 0;
  const auto [end, failure] = std::from_chars(path.begin() + opening.size(), path.end(), number);
  if (failure != std::errc() || end == path.end() || *end != '/') return std::nullopt;
  path = {end + 1, path.end()};
  return number;
}

}  // namespace

std::vector<std::string> include_options(std::uint32_t slots) {
  const std::string option = std::string("-I").append(StandInRoot);
  std::vector<std::string> options{option + 'a'};
  for (std::uint32_t slot = 0; slot <= slots; ++slot) options.push_back(option + std::to_string(slot));
  return options;
}

std::string spelling_of(std::uint32_t file) {
  return std::string("@").append(std::to_string(file)).append("/").append(leaf_for(file));
}

std::string stand_in_for(std::string_view source) {
  return std::string(source).insert(source.rfind('/') + 1, "././");
}

std::optional<StandIn> StandIn::parse(std::string_view path, std::string_view source) {
  if (!path.starts_with(StandInRoot)) {
    const std::string_view folder = source.substr(0, source.rfind('/') + 1);
    if (!path.starts_with(folder)) return std::nullopt;
    return StandIn{0, 0, path.substr(folder.size())};
  }
  path.remove_prefix(StandInRoot.size());
  if (path.starts_with("a/")) return StandIn{0, NoFile, path.substr(2)};
  const std::optional<std::uint32_t> slot = take_number("", path);
  if (!slot) return std::nullopt;
  const std::uint32_t file = take_number("@", path).value_or(NoFile);
  return StandIn{*slot + 1, file, file != NoFile && path == leaf_for(file) ? "" : path};
}

}  // namespace jitcast::worker
