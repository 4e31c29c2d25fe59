#include "archive/names.hpp"

#include <gtest/gtest.h>

#include <functional>
#include <vector>

namespace jitcast::test {
namespace {

const std::string Hex = "ab0123456789abcdef0123456789abcd";
const std::string Nonce = "0123456789abcdef01234567";

TEST(Names, AnyChangeButOfADigitMakesANameForeign) {
  const auto is_claim = [](const std::string& name) { return ClaimName::parse(name).has_value(); };
  const std::vector<std::pair<std::string, std::function<bool(const std::string&)>>> kinds{
      {Hex + "." + Nonce + ".h5",
       [](const std::string& name) { return entry_named("loose/ab", name).has_value(); }},
      {Nonce + ".h5", [](const std::string& name) { return is_pack_name(name); }},
      {Hex + ".use", [](const std::string& name) { return use_named(name).has_value(); }},
      {Hex + ".7.claim", is_claim},
      {Hex + "." + Nonce + ".7.beat", is_claim}};
  for (const auto& [name, accepts] : kinds) {
    EXPECT_TRUE(accepts(name)) << name;
    EXPECT_FALSE(accepts(name + ".bak")) << name;
    for (std::size_t at = 0; at < name.size(); ++at) {
      EXPECT_FALSE(accepts(name.substr(0, at))) << at << " " << name;
      EXPECT_FALSE(accepts(std::string(name).erase(at, 1))) << at << " " << name;
      EXPECT_FALSE(accepts(std::string(name).replace(at, 1, "A"))) << at << " " << name;
    }
  }
  EXPECT_FALSE(entry_named("loose/ac", kinds[0].first));
}

}  // namespace
}  // namespace jitcast::test
