#include "seal/headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "jitcast/error.hpp"

namespace jitcast {
namespace {

constexpr std::size_t MaxHeaders = 20'000;

std::string leaf_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string sibling_name(const std::string& includer, const std::string& spelling) {
  return (std::filesystem::path(includer).parent_path() / spelling).lexically_normal();
}

}  // namespace

Headers::Headers(const RequestData& request, const std::vector<std::string>& toolkit_dirs, bool full_names,
                 FileView& files)
    : request_(request), files_(files), full_names_(full_names), search_dirs_(request.include_dirs) {
  for (const std::string& folder : toolkit_dirs) {
    const Located& found = files.locate(folder);
    if (found.kind == NodeKind::Absent) continue;
    search_dirs_.push_back(folder);
    toolkit_dirs_.push_back(found.path + '/');
  }
  if (request.text) {
    headers_.push_back({{request.source, {}, true}, scan(request.text)});
    return;
  }

  const Located& file = files.locate(request.source);
  if (!file.problem.empty()) throw Error(ErrorCode::Input, file.problem);
  if (file.kind != NodeKind::File) {
    throw Error(ErrorCode::Input,
                fmt::format("cannot read {}: {}", request.source,
                            file.kind == NodeKind::Folder ? "it is a folder" : "no such file"));
  }
  const ObservationPtr text = files.ask(Question::Text, file.path);
  if (!text->source) throw Error(ErrorCode::Input, text->detail);
  const std::string& folder = files.locate(folder_of(request.source)).path;
  const std::string leaf = leaf_of(request.source);
  headers_.push_back({{full_names ? join_path(folder, leaf) : leaf, folder}, text->source});
}

std::optional<Headers::Match> Headers::search_memory(const HeaderName& name, const SearchStart& from) const {
  auto found = request_.headers.find(name.spelling);
  if (found == request_.headers.end() && from.in_memory && !name.angled) {
    found = request_.headers.find(sibling_name(from.name, name.spelling));
  }
  if (found == request_.headers.end()) return std::nullopt;
  return Match{found->second, nullptr, found->first};
}

std::optional<Headers::Match> Headers::search(const HeaderName& name, const SearchStart& from, bool next) {
  const auto look_in = [&](const std::string& folder, bool is_sibling,
                           std::size_t next_dir) -> std::optional<Match> {
    std::string path = join_path(folder, name.spelling);
    const Located& file = files_.locate(path);
    if (file.kind != NodeKind::File && file.kind != NodeKind::Unreadable) return std::nullopt;
    return Match{nullptr, &file, std::move(path), is_sibling, next_dir};
  };
  if (auto match = next ? std::nullopt : search_memory(name, from)) return match;
  if (name.is_absolute()) return look_in("/", false, 0);
  const bool is_pre_include = from.name.empty();
  if (!name.angled && !next && !from.folder.empty() && (request_.search_beside || is_pre_include)) {
    if (auto match = look_in(from.folder, true, 0)) return match;
  }
  for (std::size_t dir = next ? from.next_dir : 0; dir < search_dirs_.size(); ++dir) {
    if (auto match = look_in(search_dirs_[dir], false, dir + 1)) return match;
  }
  return std::nullopt;
}

std::size_t Headers::remember(std::string key, Header header) {
  if (headers_.size() > MaxHeaders) {
    throw Error(ErrorCode::Input,
                fmt::format("{} includes more than {} headers", request_.source, MaxHeaders));
  }
  headers_.push_back(std::move(header));
  return known_[std::move(key)] = headers_.size() - 1;
}

Inclusion Headers::add(const Match& match, const HeaderName& name, const SearchStart& from) {
  if (match.text) {
    std::string key = "memory " + match.path;
    if (const auto known = known_.find(key); known != known_.end()) return {known->second, {}};
    return {remember(std::move(key), {{match.path, {}, true}, scan(match.text)}), {}};
  }
  if (match.file->kind == NodeKind::Unreadable) return {std::nullopt, match.file->problem};
  const ObservationPtr text = files_.ask(Question::Text, match.file->path);
  if (!text->source) return {std::nullopt, text->detail};

  const std::string& folder = files_.locate(folder_of(match.path)).path;
  const std::string path = join_path(folder, leaf_of(match.path));
  const std::size_t next_dir = text->source->scan.searches_next ? match.next_dir : 0;
  std::string key = fmt::format("{} {}", next_dir, path);
  if (const auto known = known_.find(key); known != known_.end()) return {known->second, {}};

  std::string shown = full_names_ ? path : sibling_name(match.is_sibling ? from.name : "", name.spelling);
  const bool in_toolkit = std::any_of(toolkit_dirs_.begin(), toolkit_dirs_.end(),
                                      [&](const std::string& dir) { return path.starts_with(dir); });
  Header header{{std::move(shown), folder, false, next_dir}, text->source, match.file->inode, in_toolkit};
  return {remember(std::move(key), std::move(header)), {}};
}

Inclusion Headers::include(const HeaderName& name, const SearchStart& from, bool next) {
  const bool same_everywhere = name.angled && !next;
  if (const auto known = angled_.find(name.spelling); same_everywhere && known != angled_.end())
    return known->second;
  const std::optional<Match> match = search(name, from, next);
  Inclusion found =
      match ? add(*match, name, from) : Inclusion{{}, "cannot find the header " + name.quoted()};
  if (same_everywhere) angled_[name.spelling] = found;
  return found;
}

bool Headers::exists(const HeaderName& name, const SearchStart& from, bool next) {
  const std::optional<Match> match = search(name, from, next);
  if (match && match->file != nullptr && match->file->kind == NodeKind::Unreadable) {
    throw Error(ErrorCode::Input,
                fmt::format("{}: __has_include({}): {}", from.name, name.quoted(), match->file->problem));
  }
  return match.has_value();
}

}  // namespace jitcast
