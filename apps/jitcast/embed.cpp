#include "embed.hpp"

#include <fmt/format.h>

#include <cctype>

#include "options/flags.hpp"

namespace jitcast::cli {
namespace {

std::string literal_for(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    literal +=
        std::isalnum(byte) != 0 || c == '_' || c == '-' ? std::string(1, c) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

}  // namespace

void check_embed_name(std::string_view name) {
  if (!is_identifier(name))
    throw Error(ErrorCode::Input, fmt::format("--embed needs the name of a C++ function, not \"{}\"", name));
}

std::string embedding_source(std::string_view name, std::string_view image, const Snapshot& built) {
  const OptionValues& built_with = built.kernel.options;
  constexpr std::size_t BytesPerLine = 24;
  std::string bytes;
  for (std::size_t at = 0; at < image.size(); ++at)
    bytes +=
        fmt::format("{}{},", at % BytesPerLine == 0 ? "\n      " : "", static_cast<unsigned char>(image[at]));
  // fmad leaves no trace in LTO-IR, so the fragment follows its kernel unless the build turned it off.
  std::string pins = built_with.is_on("fmad") ? "" : ".fmad(false)";
  for (const char* option : {"ftz", "prec_div", "prec_sqrt"})
    pins += fmt::format(".{}({})", option, built_with.is_on(option));
  if (built.target != DefaultTarget) pins += fmt::format(".target({})", literal_for(built.target));
  return fmt::format(R"(// Made by `jitcast compile --embed`, for {arch} and later.

#include <jitcast/request.hpp>
#include <span>

jitcast::Fragment {name}() {{
  static constexpr unsigned char Image[] = {{{bytes}
  }};
  return jitcast::Fragment::from_image("{name}", std::as_bytes(std::span(Image)))
      {pins};
}}
)",
                     fmt::arg("arch", built_with.arch()), fmt::arg("name", name), fmt::arg("bytes", bytes),
                     fmt::arg("pins", pins));
}

}  // namespace jitcast::cli
