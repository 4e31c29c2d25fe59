#include "core/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "jitcast/error.hpp"

namespace jitcast {
namespace {

enum class Meaning {
  IncludeDir,
  PreInclude,
  Define,
  Undefine,
  Arch,
  Forward,  ///< Options for a stage inside NVRTC.
  LtoIr,
  NoSourceInclude,
  Ignored,  ///< Cannot change the code, and would reach outside the compile.
  Refused,
};

struct KnownOption {
  std::string_view name;  ///< Without its dashes.
  Meaning meaning;
  bool takes_value = false;
  std::string_view why_refused{};
};

constexpr std::string_view PchReason = "NVRTC does not check a precompiled header against its sources";
constexpr std::string_view WritesReason = "it writes a file, which a cached kernel could not";

constexpr std::array KnownOptions = {
    KnownOption{"I", Meaning::IncludeDir, true},
    KnownOption{"include-path", Meaning::IncludeDir, true},
    KnownOption{"include", Meaning::PreInclude, true},
    KnownOption{"pre-include", Meaning::PreInclude, true},
    KnownOption{"D", Meaning::Define, true},
    KnownOption{"define-macro", Meaning::Define, true},
    KnownOption{"U", Meaning::Undefine, true},
    KnownOption{"undefine-macro", Meaning::Undefine, true},
    KnownOption{"arch", Meaning::Arch, true},
    KnownOption{"gpu-architecture", Meaning::Arch, true},
    KnownOption{"Xptxas", Meaning::Forward, true},
    KnownOption{"ptxas-options", Meaning::Forward, true},
    KnownOption{"Xnvvm", Meaning::Forward, true},
    KnownOption{"Xopt", Meaning::Forward, true},
    KnownOption{"Xcudafe", Meaning::Forward, true},
    KnownOption{"dlto", Meaning::LtoIr},
    KnownOption{"dlink-time-opt", Meaning::LtoIr},
    KnownOption{"no-source-include", Meaning::NoSourceInclude},
    KnownOption{"pch", Meaning::Ignored},
    KnownOption{"pch-dir", Meaning::Ignored, true},
    KnownOption{"pch-verbose", Meaning::Ignored, true},
    KnownOption{"pch-messages", Meaning::Ignored, true},
    KnownOption{"instantiate-templates-in-pch", Meaning::Ignored, true},
    KnownOption{"modify-stack-limit", Meaning::Ignored, true},
    KnownOption{"use-pch", Meaning::Refused, false, PchReason},
    KnownOption{"create-pch", Meaning::Refused, false, PchReason},
    KnownOption{"time", Meaning::Refused, false, WritesReason},
    KnownOption{"fdevice-time-trace", Meaning::Refused, false, WritesReason},
    KnownOption{"optix-ir", Meaning::Refused, false, "the outputs are cubin, PTX and LTO-IR"},
    KnownOption{"fdevice-syntax-only", Meaning::Refused, false, "it makes no valid code"},
};

[[noreturn]] void refuse(std::string_view word, std::string_view why) {
  throw Error(ErrorCode::Input, fmt::format("the option \"{}\" is refused: {}", word, why));
}

/// For options that the table lacks: those of ptxas, of the front end, and of a newer NVRTC.
void refuse_if_it_names_a_file(std::string_view word, std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  for (std::size_t at = 0; (at = lower.find("profile")) != std::string::npos;) lower.erase(at, 7);
  for (const char* sign :
       {"/", "@", "file", "path", "-dir", "_dir", "include", "header", "pch", "-optf", "controls"}) {
    if (lower.find(sign) != std::string::npos)
      refuse(word, "it may name a file that the fingerprint would miss");
  }
}

bool is_identifier(std::string_view text) {
  const auto is_part = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '$' || c >= 0x80;
  };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::all_of(text.begin(), text.end(), is_part);
}

void apply(RequestData& request, const KnownOption& option, std::string_view word, std::string_view value,
           const std::filesystem::path& folder) {
  switch (option.meaning) {
    case Meaning::IncludeDir:
      request.include_dirs.push_back(absolute_path(value, folder));
      break;
    case Meaning::PreInclude:
      request.pre_includes.push_back(
          {std::string(value), value.starts_with('/') ? "" : absolute_path(".", folder)});
      break;
    case Meaning::Define: {
      const std::size_t equals = value.find('=');
      const std::string_view body = equals == std::string_view::npos ? "1" : value.substr(equals + 1);
      request.defines.push_back(checked_define(value.substr(0, equals), body));
      break;
    }
    case Meaning::Undefine:
      request.defines.push_back(checked_define(value, ""));
      request.defines.back().undefine = true;
      break;
    case Meaning::Arch:
      if (!request.arch.empty() && request.arch != value) {
        refuse(word, fmt::format("the architecture is {} already", request.arch));
      }
      request.arch = checked_arch(value);
      break;
    case Meaning::Forward:
      if (option.name == "Xcudafe" && !value.starts_with("--diag_") && !value.starts_with("--display_")) {
        refuse(word, "only the front end's --diag_ and --display_ options are known to open no file");
      }
      refuse_if_it_names_a_file(word, value);
      request.options.push_back(
          fmt::format("{}{}={}", option.name[0] == 'X' ? "-" : "--", option.name, value));
      break;
    case Meaning::LtoIr:
      if (request.output != Output{} && request.output != Output::LtoIr)
        refuse(word, "the output is not LTO-IR");
      request.output = Output::LtoIr;
      break;
    case Meaning::NoSourceInclude:
      request.search_beside = false;
      break;
    case Meaning::Ignored:
      break;
    case Meaning::Refused:
      refuse(word, option.why_refused);
  }
}

}  // namespace

std::string absolute_path(const std::filesystem::path& path, const std::filesystem::path& folder) {
  if (path.empty()) throw Error(ErrorCode::Input, "a path is empty");
  if (path.native().find('\0') != std::string::npos) throw Error(ErrorCode::Input, "a path holds a NUL byte");
  std::error_code failure;
  const std::filesystem::path whole = std::filesystem::absolute(folder / path, failure);
  if (failure) {
    throw Error(ErrorCode::Input, fmt::format("cannot find {} from the working directory: {}", path.native(),
                                              failure.message()));
  }
  std::filesystem::path tidy;
  for (const auto& part : whole) {
    if (part != "." && !part.empty()) tidy /= part;
  }
  return tidy;
}

std::string checked_arch(std::string_view architecture) {
  std::string_view number = architecture.substr(architecture.find('_') + 1);
  if (number.ends_with('a') || number.ends_with('f')) number.remove_suffix(1);
  const bool valid = (architecture.starts_with("sm_") || architecture.starts_with("compute_")) &&
                     (number.size() == 2 || number.size() == 3) && number[0] != '0' &&
                     number.find_first_not_of("0123456789") == std::string_view::npos;
  if (!valid) {
    throw Error(
        ErrorCode::Input,
        fmt::format("unknown architecture \"{}\"; write it like sm_90, sm_90a or compute_90", architecture));
  }
  return std::string(architecture);
}

Define checked_define(std::string_view macro, std::string_view value) {
  const std::string_view name = macro.substr(0, macro.find('('));
  const std::string_view parameters = macro.substr(name.size());
  if (!is_identifier(name) || !(parameters.empty() || parameters.ends_with(')')) ||
      has_control_character(parameters)) {
    throw Error(ErrorCode::Input, fmt::format("\"{}\" is not a macro name", macro));
  }
  if (has_control_character(value)) {
    throw Error(ErrorCode::Input, fmt::format("the value of the macro {} must be one line of text", name));
  }
  return {std::string(name), std::string(parameters), std::string(trim(value))};
}

void apply_option(RequestData& request, std::string_view word, const std::filesystem::path& folder) {
  std::string whole(trim(word));
  if (has_control_character(whole)) refuse(word, "it holds a control character");
  if (!request.open_option.empty()) whole = std::exchange(request.open_option, {}) + "=" + whole;
  if (whole.empty()) return;

  const std::size_t dashes = std::min(whole.find_first_not_of('-'), whole.size());
  const std::string_view body = std::string_view(whole).substr(dashes);
  const bool one_letter = dashes == 1 && body.find_first_of("IDU") == 0;
  const std::string_view name = body.substr(0, one_letter ? 1 : body.find_first_of("= \t"));
  const auto* known = std::find_if(KnownOptions.begin(), KnownOptions.end(),
                                   [&](const KnownOption& option) { return option.name == name; });
  if (dashes == 0 || known == KnownOptions.end()) {
    refuse_if_it_names_a_file(whole, whole);
    request.options.push_back(whole);
    return;
  }

  std::string_view value = trim(body.substr(name.size()));
  if (known->takes_value && value.empty()) {
    request.open_option = whole;
    return;
  }
  if (value.starts_with('=')) value = trim(value.substr(1));
  if (known->takes_value && value.empty()) refuse(whole, "its value is empty");
  apply(request, *known, whole, value, folder);
}

}  // namespace jitcast
