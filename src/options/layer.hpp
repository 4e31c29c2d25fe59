#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/lazy_digest.hpp"
#include "jitcast/error.hpp"
#include "jitcast/request.hpp"
#include "options/option_table.hpp"

namespace jitcast {

/// A -D or a -U.
struct Define {
  std::string name;
  std::string parameters;  ///< With their brackets, for a function-like macro.
  std::string value;
  bool undefine = false;

  /// As NVRTC's option.
  [[nodiscard]] std::string word() const;

  static auto fields(auto& self) { return std::tie(self.name, self.parameters, self.value, self.undefine); }
};

struct PreInclude {
  std::string spelling;
  std::string folder;  ///< Searched before the include path.

  static auto fields(auto& self) { return std::tie(self.spelling, self.folder); }
};

/// Options with their words taken apart: those of one level, or what all levels come to.
struct OptionValues {
  TypedValues typed;
  Output output{};  ///< Zero until chosen.
  std::vector<Define> defines;
  std::vector<std::string> words;  ///< Those that go to NVRTC as they are.
  std::vector<std::string> include_dirs;
  std::vector<PreInclude> pre_includes;
  bool search_beside = true;  ///< False under --no-source-include.

  [[nodiscard]] const std::string& arch() const { return typed.at("arch"); }
  [[nodiscard]] bool is_on(const std::string& name) const { return typed.at(name) == "true"; }

  static auto fields(auto& self) {
    return std::tie(self.typed, self.output, self.defines, self.words, self.include_dirs, self.pre_includes,
                    self.search_beside);
  }
};

using TargetPtr = std::shared_ptr<const TargetData>;

/// What one level sets.
struct Layer : OptionValues {
  TargetPtr target;
  std::string open_option;  ///< An option whose value is the next word.
  std::string problem;      ///< The first wrong argument.
  LazyDigest known_key;
  /// Where each option was set, by its name in a file; under "" for the rest. For people, and not in `key`.
  std::map<std::string, std::string> places;

  static const Layer& of(const Options& options) { return *options.layer_; }
  static Layer& of(Options& options) { return *options.layer_; }

  /// Makes one change, and keeps its Error for later.
  template <class Change>
  void change(Change apply) {
    try {
      apply();
    } catch (const Error& error) {
      if (problem.empty()) problem = error.what();
    }
    known_key.forget();
  }

  /// As if each of the calls that made `other` came now.
  void add(const Layer& other);
  /// The first wrong argument, or an option that still lacks its value. Empty if all is well.
  [[nodiscard]] std::string fault() const;
  [[nodiscard]] std::string place_of(const std::string& name) const;
  /// Equal keys mean equal layers. It is kept until the next change.
  [[nodiscard]] Digest key() const;
};

inline constexpr std::string_view DefaultTarget = "default";

struct TargetData {
  std::string name;
  bool by_name = false;  ///< `options` are yet to be looked up.
  Layer options{};       ///< With the architecture.

  static const TargetPtr& of(const Target& target) { return target.data_; }
  /// `place` is for the message if there is no such target.
  static TargetPtr named(std::string_view name, const std::string& place = {});
  /// What is wrong with it becomes the problem of its options.
  static TargetPtr make(std::string_view name, Layer options);
  /// Equal for the same name and the same options.
  [[nodiscard]] Digest key() const;
};

}  // namespace jitcast
