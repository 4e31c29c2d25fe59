#include "seal/headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/encoding.hpp"
#include "jitcast/error.hpp"

namespace jitcast {
namespace {

constexpr std::size_t MaxHeaders = 20'000;

std::string sibling_name(const std::string& includer, const std::string& spelling) {
  const bool is_normal = spelling.find("./") == std::string::npos &&
                         spelling.find("//") == std::string::npos && !spelling.ends_with('.');
  if (includer.empty() && is_normal) return spelling;
  return (std::filesystem::path(includer).parent_path() / spelling).lexically_normal();
}

}  // namespace

Headers::Headers(const std::vector<std::string>& toolkit_dirs, bool full_names, FileView& files)
    : files_(files), full_names_(full_names) {
  for (const std::string& folder : toolkit_dirs) {
    const Located& found = files.locate(folder);
    if (found.kind == NodeKind::Absent) continue;
    toolkit_search_dirs_.push_back(folder);
    toolkit_dirs_.push_back(found.path + '/');
  }
}

std::size_t Headers::search_path_of(const Piece& piece) {
  std::vector<std::string> dirs = piece.options.include_dirs;
  const Digest key = digest_of(dirs, piece.options.search_beside, piece.headers_key, piece.may_include);
  for (std::size_t index = 0; index < search_paths_.size(); ++index) {
    if (search_paths_[index].key == key) return index;
  }
  dirs.insert(dirs.end(), toolkit_search_dirs_.begin(), toolkit_search_dirs_.end());
  search_paths_.push_back({&piece, key, std::move(dirs)});
  return search_paths_.size() - 1;
}

std::size_t Headers::add_source(const Piece& piece) {
  const std::size_t search_path = search_path_of(piece);
  if (piece.text) {
    headers_.push_back({{piece.source, {}, true, 0, search_path}, scan(piece.text)});
  } else {
    SourcePtr source = files_.read(Question::Text, piece.source);
    const std::string& folder = files_.locate(folder_of(piece.source)).path;
    const std::string leaf = leaf_of(piece.source);
    headers_.push_back(
        {{full_names_ ? join_path(folder, leaf) : leaf, folder, false, 0, search_path}, std::move(source)});
  }
  return headers_.size() - 1;
}

void Headers::add_blank(const std::string& name) {
  headers_.push_back({{name, {}, true}, scan(make_text(""))});
}

std::optional<Headers::Match> Headers::search_memory(const HeaderName& name, const SearchStart& from) const {
  const auto& in_memory = search_paths_[from.search_path].piece->headers;
  auto found = in_memory.find(name.spelling);
  if (found == in_memory.end() && from.in_memory && !name.angled) {
    found = in_memory.find(sibling_name(from.name, name.spelling));
  }
  if (found == in_memory.end()) return std::nullopt;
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
  const SearchPath& where = search_paths_[from.search_path];
  const bool is_pre_include = from.name.empty();
  if (!name.angled && !next && !from.folder.empty() &&
      (where.piece->options.search_beside || is_pre_include)) {
    if (auto match = look_in(from.folder, true, 0)) return match;
  }
  for (std::size_t dir = next ? from.next_dir : 0; dir < where.dirs.size(); ++dir) {
    if (auto match = look_in(where.dirs[dir], false, dir + 1)) return match;
  }
  return std::nullopt;
}

std::size_t Headers::remember(std::string key, Header header) {
  SearchPath& where = search_paths_[header.search_path];
  if (headers_.size() > MaxHeaders) {
    throw Error(ErrorCode::Input,
                fmt::format("{} includes more than {} headers", where.piece->source, MaxHeaders));
  }
  headers_.push_back(std::move(header));
  return where.known[std::move(key)] = headers_.size() - 1;
}

Inclusion Headers::add(const Match& match, const HeaderName& name, const SearchStart& from) {
  const auto& seen = search_paths_[from.search_path].known;
  if (match.text) {
    std::string key = "memory " + match.path;
    if (const auto known = seen.find(key); known != seen.end()) return {known->second, {}};
    return {remember(std::move(key), {{match.path, {}, true, 0, from.search_path}, scan(match.text)}), {}};
  }
  if (match.file->kind == NodeKind::Unreadable) return {std::nullopt, match.file->problem};
  const ObservationPtr text = files_.ask(Question::Text, match.file->path);
  if (!text->source) return {std::nullopt, text->detail};

  const std::string& folder = files_.locate(folder_of(match.path)).path;
  const std::string path = join_path(folder, leaf_of(match.path));
  const std::size_t next_dir = text->source->scan.searches_next ? match.next_dir : 0;
  std::string key = std::to_string(next_dir).append(" ").append(path);
  if (const auto known = seen.find(key); known != seen.end()) return {known->second, {}};

  std::string shown = full_names_ ? path : sibling_name(match.is_sibling ? from.name : "", name.spelling);
  const bool in_toolkit = std::any_of(toolkit_dirs_.begin(), toolkit_dirs_.end(),
                                      [&](const std::string& dir) { return path.starts_with(dir); });
  Header header{{std::move(shown), folder, false, next_dir, from.search_path},
                text->source,
                match.file->inode,
                in_toolkit};
  return {remember(std::move(key), std::move(header)), {}};
}

Inclusion Headers::include(const HeaderName& name, const SearchStart& from, bool next) {
  auto& angled = search_paths_[from.search_path].angled;
  const bool same_everywhere = name.angled && !next;
  if (const auto known = same_everywhere ? angled.find(name.spelling) : angled.end(); known != angled.end())
    return known->second;
  const std::optional<Match> match = search(name, from, next);
  Inclusion found =
      match ? add(*match, name, from) : Inclusion{{}, "cannot find the header " + name.quoted()};
  if (same_everywhere) angled[name.spelling] = found;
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
