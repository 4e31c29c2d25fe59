#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/options.hpp"
#include "core/request_data.hpp"

namespace jitcast {

/// The targets and fragments that a manifest names. Each method throws an Error that gives the line.
class Definitions {
 public:
  /// Checks them all, used or not. `arch`, if not empty, replaces theirs. `document` must outlive this
  /// object.
  Definitions(const toml::table& document, const std::filesystem::path& folder, const std::string& arch);

  [[nodiscard]] const OptionReader& reader() const { return reader_; }
  [[nodiscard]] const std::map<std::string, Fragment>& fragments() const { return fragments_; }

  /// Gives `code` the `link` and `may_include` of `table`.
  template <class Self>
  void add_lists(Code<Self>& code, const toml::table& table) {
    for (const toml::node* item : items_of(table, "link")) code.link(linked(*item));
    for (const toml::node* item : items_of(table, "may_include"))
      check_at(RequestData::of(code.may_include(string_of(*item, "may_include"))), *item);
  }

  /// Reports a wrong argument at the node that gave it.
  static void check_at(const RequestData& code, const toml::node& node);

 private:
  /// One of `tables_`, or else a file.
  Fragment linked(const toml::node& item);
  const Fragment& define(const std::string& name, const toml::node& asker);

  OptionReader reader_;
  const toml::table* tables_ = nullptr;
  std::map<std::string, Fragment> fragments_;
  std::vector<std::string> open_;  ///< Those being defined, each called by the one before.
};

}  // namespace jitcast
