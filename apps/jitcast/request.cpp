#include "request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "embed.hpp"
#include "manifest/manifest.hpp"
#include "options/config.hpp"
#include "options/flags.hpp"
#include "request/request_data.hpp"
#include "unit/artifact_data.hpp"

namespace jitcast::cli {
namespace {

void set(Layer& layer, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string_view name = assignment.substr(0, equals);
  if (equals != std::string_view::npos && TypedOption::named(name) != nullptr)
    return set_typed(layer, name, assignment.substr(equals + 1));
  std::vector<std::string_view> names;
  names.reserve(TypedOptions.size());
  for (const TypedOption& option : TypedOptions) names.push_back(option.name);
  throw Error(ErrorCode::Input, fmt::format("--set takes KEY=VALUE, not \"{}\"; the keys are {}", assignment,
                                            fmt::join(names, ", ")));
}

template <class Map>
[[noreturn]] void refuse_name(std::string_view what, std::string_view name, const Map& known,
                              std::string_view manifest) {
  std::vector<std::string_view> names;
  names.reserve(known.size());
  for (const auto& it : known) names.push_back(it.first);
  throw Error(ErrorCode::Input, fmt::format("unknown {} \"{}\"; {} has {}{}", what, name, manifest,
                                            names.empty() ? "none" : "", fmt::join(names, ", ")));
}

template <class Self>
Self code_of(const CompileArguments& arguments) {
  const ManifestNames names =
      arguments.manifest.empty() ? ManifestNames() : load_manifest_names(arguments.manifest);
  Self code = Self::from_file(arguments.file);
  if (arguments.arch) code.arch(*arguments.arch);
  for (const std::string& folder : arguments.include_dirs) code.include_dir(folder);
  for (const std::string& define : arguments.defines) code.option("--define-macro=" + define);
  for (const std::string& option : arguments.options) code.option(option);
  for (const std::string& header : arguments.may_include) code.may_include(header);
  for (const std::string& name : arguments.links) {
    const auto defined = names.fragments.find(name);
    if (defined == names.fragments.end() && !arguments.manifest.empty() &&
        name.find_first_of("./") == std::string::npos)
      refuse_name("fragment", name, names.fragments, arguments.manifest);
    code.link(defined != names.fragments.end() ? defined->second : Fragment::from_file(name));
  }
  if (arguments.target && *arguments.target != DefaultTarget && !arguments.manifest.empty() &&
      !names.targets.contains(*arguments.target) &&
      !Config::load().defaults.targets.contains(*arguments.target))
    refuse_name("target", *arguments.target, names.targets, arguments.manifest);
  RequestData& data = RequestData::of(code);
  data.change([&] {
    for (const std::string& assignment : arguments.assignments) set(data.own, assignment);
    if (!arguments.link_mode.empty()) set_typed(data.own, "link_mode", arguments.link_mode);
    if (arguments.target) data.own.target = find_target(names.targets, *arguments.target, "");
  });
  return code;
}

}  // namespace

Request request_of(const CompileArguments& arguments) {
  if (arguments.embed) {
    check_embed_name(*arguments.embed);
    return Request::from_fragment(code_of<Fragment>(arguments));
  }
  auto request = code_of<Request>(arguments);
  if (const auto output = output_named(arguments.emit)) request.output(*output);
  for (const std::string& name : arguments.names) request.name(name);
  return request;
}

}  // namespace jitcast::cli
