#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>

#include "cache/engine.hpp"
#include "commands.hpp"
#include "core/artifact_data.hpp"
#include "core/snapshot.hpp"
#include "core/words.hpp"
#include "embed.hpp"
#include "manifest/manifest.hpp"
#include "report.hpp"
#include "terminal.hpp"

namespace jitcast::cli {
namespace {

void set(Layer& layer, std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string_view name = assignment.substr(0, equals);
  if (equals != std::string_view::npos && TypedOption::named(name) != nullptr)
    return set_typed(layer, name, assignment.substr(equals + 1));
  std::vector<std::string_view> names;
  for (const TypedOption& option : TypedOptions) names.push_back(option.name);
  throw Error(ErrorCode::Input, fmt::format("--set takes KEY=VALUE, not \"{}\"; the keys are {}", assignment,
                                            fmt::join(names, ", ")));
}

template <class Self>
Self code_of(const CompileArguments& arguments) {
  const ManifestNames names =
      arguments.manifest.empty()
          ? ManifestNames()
          : parse_manifest_names(read_manifest(arguments.manifest), arguments.manifest);
  Self code = Self::from_file(arguments.file);
  if (arguments.arch) code.arch(*arguments.arch);
  for (const std::string& folder : arguments.include_dirs) code.include_dir(folder);
  for (const std::string& define : arguments.defines) code.option("--define-macro=" + define);
  for (const std::string& option : arguments.options) code.option(option);
  for (const std::string& header : arguments.may_include) code.may_include(header);
  for (const std::string& name : arguments.links) {
    const auto defined = names.fragments.find(name);
    code.link(defined != names.fragments.end() ? defined->second : Fragment::from_file(name));
  }
  RequestData& data = RequestData::of(code);
  data.change([&] {
    for (const std::string& assignment : arguments.assignments) set(data.own, assignment);
    if (!arguments.link_mode.empty()) set_typed(data.own, "link_mode", arguments.link_mode);
    if (arguments.target) data.own.target = find_target(names.targets, *arguments.target, "");
  });
  return code;
}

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

/// No file that the command line names may be lost to -o.
void refuse_to_overwrite(const CompileArguments& arguments) {
  std::vector<std::string> inputs = arguments.links;
  inputs.insert(inputs.end(), {arguments.file, arguments.manifest});
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(input, arguments.out, ignored))
      throw Error(ErrorCode::Input, fmt::format("-o {} would overwrite the source", arguments.out));
  }
}

}  // namespace

ExitStatus compile(const CommonArguments& common, const CompileArguments& arguments) {
  refuse_to_overwrite(arguments);
  const Request request = request_of(arguments);
  const Config config = Config::load(settings_of(common));
  Engine engine(config);
  const Result result = engine.get_all({&request, 1}).front();
  if (result.ok() && !arguments.out.empty()) {
    const auto bytes = result.artifact().image();
    std::string contents(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    if (arguments.embed) {
      const Snapshot snapshot = resolve(RequestData::of(request), config.defaults);
      contents = embedding_source(*arguments.embed, contents, snapshot.kernel.options);
    }
    write_file(arguments.out, contents);
  }
  const Report report = Report::of(engine.counters(), {Outcome::of(request, result)});
  report.print(common.json);
  return report.status();
}

}  // namespace jitcast::cli
