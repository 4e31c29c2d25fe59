#include "api/c/keys.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "options/flags.hpp"

namespace jitcast::c {

void set_option(Layer& layer, std::string_view key, std::string_view value,
                std::vector<std::string_view> others) {
  if (TypedOption::named(key) != nullptr) return set_typed(layer, key, value);
  if (key == "target") {
    layer.target = TargetData::named(value);
    return;
  }
  others.emplace_back("target");
  for (const TypedOption& option : TypedOptions) others.push_back(option.name);
  throw Error(ErrorCode::Input,
              fmt::format("unknown key \"{}\"; the keys are {}", printable(key), fmt::join(others, ", ")));
}

}  // namespace jitcast::c
