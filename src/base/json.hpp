#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace jitcast {

using Json = nlohmann::ordered_json;

/// ASCII only. Paths and compiler logs need not be UTF-8: a byte that is not becomes U+FFFD.
inline std::string dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', true, Json::error_handler_t::replace);
}

}  // namespace jitcast
