#include "manifest/definitions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/snapshot.hpp"

namespace jitcast {

Definitions::Definitions(const toml::table& document, const std::filesystem::path& folder,
                         const std::string& arch)
    : reader_{folder, arch} {
  reader_.read_targets(document);
  const toml::node* tables = document.get("fragments");
  if (tables == nullptr) return;
  tables_ = &table_of(*tables, "fragments");
  for (const auto& [name, table] : *tables_) define(std::string(name.str()), table);
}

void Definitions::check_at(const RequestData& code, const toml::node& node) {
  if (!code.own.problem.empty()) fail_at(node.source(), code.own.problem);
}

Fragment Definitions::linked(const toml::node& item) {
  const std::string& name = string_of(item, "link");
  if (tables_ != nullptr && tables_->contains(name)) return define(name, item);
  if (name.find_first_of("./") == std::string::npos)
    fail_at(item.source(), unknown_name("fragment", name, tables_));
  Fragment fragment = Fragment::from_file(reader_.folder / expand_home(name));
  check_at(RequestData::of(fragment), item);
  return fragment;
}

const Fragment& Definitions::define(const std::string& name, const toml::node& asker) {
  if (const auto known = fragments_.find(name); known != fragments_.end()) return known->second;
  if (const auto again = std::find(open_.begin(), open_.end(), name); again != open_.end()) {
    fail_at(asker.source(), fmt::format("fragments call each other in a cycle: {} -> {}",
                                        fmt::join(again, open_.end(), " -> "), name));
  }
  if (open_.size() == MaxFragments)
    fail_at(asker.source(), fmt::format("fragments call each other more than {} deep", MaxFragments));
  const toml::table& table = table_of(*tables_->get(name), name);
  refuse_unknown_keys(table, with_option_keys({"source", "link", "may_include"}));
  const toml::node* source = table.get("source");
  if (source == nullptr || string_of(*source, "source").empty())
    fail_at(table.source(), "this fragment has no \"source\"");

  Fragment fragment =
      Fragment::from_file(reader_.folder / expand_home(string_of(*source, "source"))).label(name);
  RequestData& data = RequestData::of(fragment);
  check_at(data, *source);
  const Layer options = reader_.read(table);
  data.change([&] { data.own = options; });
  open_.push_back(name);
  add_lists(fragment, table);
  open_.pop_back();
  return fragments_.emplace(name, fragment).first->second;
}

}  // namespace jitcast
