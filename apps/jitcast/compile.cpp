#include <fmt/format.h>

#include <filesystem>

#include "commands.hpp"
#include "core/artifact_data.hpp"
#include "jitcast/cache.hpp"
#include "report.hpp"
#include "terminal.hpp"

namespace jitcast::cli {

ExitStatus compile(const CommonArguments& common, const CompileArguments& arguments) {
  std::error_code ignored;
  if (std::filesystem::equivalent(arguments.file, arguments.out, ignored)) {
    throw Error(ErrorCode::Input, fmt::format("-o {} would overwrite the source", arguments.out));
  }
  Request request = Request::from_file(arguments.file).arch(arguments.arch);
  if (const auto output = output_named(arguments.emit)) request.output(*output);
  for (const std::string& folder : arguments.include_dirs) request.include_dir(folder);
  for (const std::string& define : arguments.defines) request.option("--define-macro=" + define);
  for (const std::string& option : arguments.options) request.option(option);
  for (const std::string& name : arguments.names) request.name(name);
  for (const std::string& header : arguments.may_include) request.may_include(header);

  Cache cache(settings_of(common));
  const Result result = cache.get_all({request}).front();
  if (result.ok() && !arguments.out.empty()) {
    const auto image = result.artifact().image();
    write_file(arguments.out, {reinterpret_cast<const char*>(image.data()), image.size()});
  }
  const Report report{1, cache.counters().compiles, cache.counters().waits, {Outcome::of(request, result)}};
  report.print(common.json);
  return report.status();
}

}  // namespace jitcast::cli
