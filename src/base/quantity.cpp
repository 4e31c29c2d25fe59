#include "base/quantity.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <map>

#include "base/text.hpp"

namespace jitcast {
namespace {

/// A number that is not negative, times its unit.
std::optional<double> parse(std::string_view text, const std::map<std::string, double>& units, double most) {
  text = trim(text);
  double number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (failure != std::errc() || !(number >= 0)) return std::nullopt;
  const std::string name = lower_case(trim({end, text.end()}));
  if (name.empty() && number == 0) return 0;
  const auto unit = units.find(name);
  if (unit == units.end() || number * unit->second > most) return std::nullopt;
  return number * unit->second;
}

}  // namespace

std::optional<std::uint64_t> parse_size(std::string_view text) {
  // No bare number: whoever forgot the G would lose an archive to it.
  std::map<std::string, double> units{{"b", 1}};
  double factor = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = factor *= 1024;
  }
  const std::optional<double> bytes = parse(text, units, 1e18);
  return bytes ? std::optional(static_cast<std::uint64_t>(*bytes)) : std::nullopt;
}

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  // No "m": whoever meant months would lose an archive to it. The limit is what nanoseconds can hold.
  const std::optional<double> seconds =
      parse(text, {{"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}, {"w", 7 * 86400}}, 9e9);
  if (!seconds) return std::nullopt;
  return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(*seconds));
}

std::string utc_time(double seconds_since_1970) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(static_cast<std::time_t>(seconds_since_1970)));
}

std::string size_text(std::uint64_t bytes) {
  constexpr std::array Units{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  auto number = static_cast<double>(bytes);
  for (; number >= 1024 && unit + 1 < Units.size(); ++unit) number /= 1024;
  return fmt::format("{:.{}f} {}", number, unit == 0 ? 0 : 1, Units.at(unit));
}

}  // namespace jitcast
