#include "options/settings.hpp"

#include <fmt/format.h>

#include "api/c/keys.hpp"
#include "api/c/objects.hpp"
#include "base/text.hpp"

using namespace jitcast;
using namespace jitcast::c;

namespace {

void set_setting(Settings& settings, const CacheSetting& setting, const std::string& value) {
  const CacheSetting::Items items = setting.items_of(value);
  const std::string_view wanted = setting.take(settings, items.empty() ? CacheSetting::Items{""} : items);
  if (wanted.empty()) return;
  throw Error(ErrorCode::Input,
              fmt::format("{} must be {}, not \"{}\"", setting.name, wanted, printable(value)));
}

}  // namespace

jitcast_status jitcast_settings_create(jitcast_settings** settings) {
  return produce(__func__, settings, [] { return Handles::add(std::make_shared<SettingsObject>()); });
}

jitcast_status jitcast_settings_set(jitcast_settings* settings, const char* key, const char* value) {
  return guarded(__func__, [&] {
    const auto object = Handles::find<SettingsObject>(settings);
    std::vector<std::string_view> keys;
    for (const CacheSetting& setting : cache_settings()) {
      if (key != nullptr && setting.name == key)
        return set_setting(object->settings, setting, given(value, "the value"));
      keys.push_back(setting.name);
    }
    // It may have been meant to change the code, so it must not be lost with an unchecked status.
    Layer& defaults = Layer::of(object->settings.defaults);
    defaults.change([&] { set_option(defaults, given(key, "the key"), given(value, "the value"), keys); });
    if (!defaults.problem.empty()) throw Misuse(defaults.problem);
  });
}

jitcast_status jitcast_settings_on_message(jitcast_settings* settings,
                                           void (*callback)(const char* message, void* context),
                                           void* context) {
  return guarded(__func__, [&] {
    const auto object = Handles::find<SettingsObject>(settings);
    object->settings.on_warning = object->settings.on_explanation = [call = given(callback, "the callback"),
                                                                     context](std::string_view message) {
      call(std::string(message).c_str(), context);
    };
  });
}

jitcast_status jitcast_settings_destroy(jitcast_settings* settings) {
  return Handles::destroy<SettingsObject>(__func__, settings);
}
