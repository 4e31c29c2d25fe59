#pragma once

#include <string_view>
#include <vector>

#include "options/layer.hpp"

namespace jitcast::c {

/// Sets a typed option or the target, by its key. Throws Error for a wrong value or another key; `others` are
/// the keys that the caller takes besides, for that message.
void set_option(Layer& layer, std::string_view key, std::string_view value,
                std::vector<std::string_view> others);

}  // namespace jitcast::c
