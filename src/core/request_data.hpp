#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.hpp"
#include "core/text.hpp"
#include "jitcast/request.hpp"

namespace jitcast {

/// A -D or a -U.
struct Define {
  std::string name;
  std::string parameters;  ///< With their brackets, for a function-like macro.
  std::string value;
  bool undefine = false;

  static auto fields(auto& self) { return std::tie(self.name, self.parameters, self.value, self.undefine); }
};

struct PreInclude {
  std::string spelling;
  std::string folder;  ///< Searched before the include path.

  static auto fields(auto& self) { return std::tie(self.spelling, self.folder); }
};

/// What a Request holds, with its options taken apart.
struct RequestData {
  std::string source;  ///< An absolute path, or the name of `text`.
  TextPtr text;        ///< Null for a file.
  std::string arch;
  Output output{};  ///< Zero until chosen.
  std::vector<Define> defines;
  std::vector<std::string> options;  ///< Those that go to NVRTC as they are.
  std::vector<std::string> names;
  std::vector<std::string> include_dirs;
  std::vector<PreInclude> pre_includes;
  std::map<std::string, TextPtr, std::less<>> headers;
  std::vector<std::string> may_include;
  bool search_beside = true;  ///< False under --no-source-include.
  std::string label;
  std::string open_option;  ///< An option whose value is the next word.
  std::string problem;      ///< The first wrong argument.

  /// Equal keys mean equal requests, but for the label. Kept up to date so that a repeated request is not
  /// hashed again.
  Digest key;
  Digest headers_key;  ///< The part of `key` that covers `headers`, of which there may be thousands.

  static const RequestData& of(const Request& request) { return *request.data_; }
  /// Request::option with relative paths taken from `folder`, if that is not empty.
  static void add_option(Request& request, std::string_view word, const std::filesystem::path& folder);

  /// Throws Error if an argument was wrong, or the request is incomplete or contradicts itself.
  void check() const;
  [[nodiscard]] Output chosen_output() const;

  static auto fields(auto& self) {
    return std::tie(self.source, self.text, self.arch, self.output, self.defines, self.options, self.names,
                    self.include_dirs, self.pre_includes, self.headers, self.may_include, self.search_beside,
                    self.label, self.open_option, self.problem, self.key, self.headers_key);
  }
};

}  // namespace jitcast
