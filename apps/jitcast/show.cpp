#include <fmt/format.h>

#include "core/text.hpp"
#include "inspect.hpp"
#include "terminal.hpp"

namespace jitcast::cli {
namespace {

std::string library_text(const Json& library) {
  return fmt::format("{}, build {}", library.at("path").get<std::string>(),
                     library.at("build_id").get<std::string>());
}

void print_text(const ArtifactData& artifact, const Json& inputs) {
  constexpr std::size_t FilesShown = 12;
  const Provenance& made = artifact.provenance;
  const Json& compiler = inputs.at("compiler");
  std::vector<Row> rows{
      {"fingerprint", artifact.fingerprint.hex()},
      {"name", artifact.label},
      {"source", inputs.at("source")},
      {"arch", artifact.arch},
      {"output", fmt::format("{}, {}", output_name(artifact.output), counted(artifact.image.size(), "byte"))},
      {"compiled", fmt::format("{} on {}{} in {:.2f} s", utc_time(made.started), made.host,
                               made.rank < 0 ? "" : fmt::format(" by rank {}", made.rank), made.seconds)},
      {"compiler", library_text(compiler.at("nvrtc"))}};
  if (compiler.contains("nvjitlink")) rows.push_back({"linker", library_text(compiler.at("nvjitlink"))});
  for (const Json& input : inputs.value("linked", Json::array())) {
    rows.push_back({"linked", fmt::format("{} {}", input.at("fingerprint").get<std::string>(),
                                          input.at("name").get<std::string>())});
  }
  for (const auto& variable : compiler.at("environment").items()) {
    rows.push_back({"variable", variable.key() + "=" + variable.value().get<std::string>()});
  }
  for (const Json& option : inputs.at("options")) rows.push_back({"option", option});
  for (const auto& [expression, symbol] : artifact.lowered_names) {
    rows.push_back({"symbol", fmt::format("{} is {}", expression, symbol)});
  }
  const Json& files = inputs.at("files");
  for (std::size_t at = 0; at < std::min(files.size(), FilesShown); ++at)
    rows.push_back({"file", files[at].at("name")});
  if (files.size() > FilesShown)
    rows.push_back({"", fmt::format("and {} more, which --json lists", files.size() - FilesShown)});
  print_table(rows);
  if (!trim(artifact.log).empty()) fmt::print("\n{}\n", printable(trim(artifact.log), true));
}

}  // namespace

ExitStatus show(const CommonArguments& common, const std::string& fingerprint) {
  const Entry entry = find_entry(Archive(archive_of(common)), fingerprint);
  const Json inputs = Json::parse(entry.inputs);
  if (common.json) {
    Json json = summary_of(entry.artifact);
    json["lowered_names"] = entry.artifact.lowered_names;
    json["log"] = entry.artifact.log;
    json.update(inputs);
    print_json(json);
  } else {
    print_text(entry.artifact, inputs);
  }
  return Fine;
}

}  // namespace jitcast::cli
