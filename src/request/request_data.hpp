#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/digest.hpp"
#include "base/private.hpp"
#include "base/text.hpp"
#include "jitcast/request.hpp"
#include "options/layer.hpp"
#include "options/scope_data.hpp"

namespace jitcast {

/// A kernel's or a fragment's code, apart from its options.
struct CodeData {
  std::string source;     ///< An absolute path, or the name of `text`.
  TextPtr text;           ///< Null for a file.
  bool is_image = false;  ///< It is compiled already.
  std::vector<std::string> names;
  std::map<std::string, TextPtr, std::less<>> headers;
  Digest headers_key;  ///< Covers `headers`, of which there may be thousands.
  std::vector<std::string> may_include;
  std::string label;

  static auto fields(auto& self) {
    return std::tie(self.source, self.text, self.is_image, self.names, self.headers, self.headers_key,
                    self.may_include, self.label);
  }
};

/// What a Request or a Fragment holds.
struct RequestData : CodeData {
  bool is_fragment = false;
  bool inherits = true;  ///< If not, no environment, configuration file or caller reaches it.
  Layer defaults;        ///< A manifest's. They count as the cache's.
  Layer module;
  Layer own;
  std::optional<ScopePtr> scope;  ///< In place of the asking thread's.
  std::vector<std::shared_ptr<const RequestData>> fragments;
  std::string place;  ///< The line of a manifest that made it, for messages.

  LazyDigest known_key;
  LazyDigest known_own_key;

  template <class Self>
  static const RequestData& of(const Code<Self>& code) {
    return *code.data_;
  }
  template <class Self>
  static RequestData& of(Code<Self>& code) {
    return *code.data_;
  }

  /// As Layer::change. An Error becomes the problem of `own`.
  template <class Change>
  void change(Change apply) {
    own.change(apply);
    known_key.forget();
    known_own_key.forget();
  }

  /// Leaves the keys to `change`.
  void add_header(std::string_view spelling, const TextPtr& header);

  /// Equal keys mean equal requests, but for `label` and `place`. It is kept until the next change, so that a
  /// repeated request is not hashed again.
  [[nodiscard]] Digest key() const;
  /// Leaves `fragments` out.
  [[nodiscard]] Digest own_key() const;

  /// The scopes that count for it on this thread, or null.
  [[nodiscard]] const ScopeData* scopes() const { return scope ? scope->get() : ScopeData::of_this_thread(); }
  /// `key` under `scopes()`: for one cache, equal ones resolve alike. A repeat allocates nothing.
  [[nodiscard]] JITCAST_PRIVATE Digest key_here() const;
};

}  // namespace jitcast
