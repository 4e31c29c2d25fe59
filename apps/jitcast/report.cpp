#include "report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/request_data.hpp"
#include "terminal.hpp"

namespace jitcast::cli {
namespace {

const char* origin_of(const Outcome& kernel) {
  if (kernel.status != Fine) return "failed";
  return kernel.compiled ? "compiled" : "archive";
}

Json json_of(const Outcome& kernel) {
  Json json{{"name", kernel.name},
            {"fingerprint", nullptr},
            {"origin", origin_of(kernel)},
            {"arch", kernel.arch},
            {"sweep", kernel.sweep}};
  if (kernel.status != Fine) {
    json["error"] = kernel.log;
  } else {
    json["fingerprint"] = kernel.fingerprint;
    json["lowered_names"] = kernel.lowered_names;
    json["log"] = kernel.log;
  }
  return json;
}

std::string title_of(const Outcome& kernel) {
  std::string title = kernel.name;
  for (const auto& [macro, value] : kernel.sweep) title += fmt::format(" {}={}", macro, value);
  return title;
}

}  // namespace

Outcome Outcome::of(const Request& request, const Result& result) {
  const RequestData& data = RequestData::of(request);
  Outcome outcome;
  outcome.name = data.label;
  for (const Layer* layer : {&data.defaults, &data.module, &data.own}) {
    if (layer->target && layer->target->options.typed.contains("arch"))
      outcome.arch = layer->target->options.arch();
    if (layer->typed.contains("arch")) outcome.arch = layer->arch();
  }
  if (const Error* error = result.error()) {
    outcome.log = error->what();
    outcome.status = exit_status_of(error->code());
    return outcome;
  }
  const Artifact& artifact = result.artifact();
  outcome.arch = artifact.arch();
  outcome.fingerprint = artifact.fingerprint();
  outcome.compiled = result.origin() == Origin::Compiled;
  outcome.log = artifact.log();
  for (const std::string& name : data.names) outcome.lowered_names[name] = artifact.lowered_name(name);
  return outcome;
}

ExitStatus Report::status() const {
  ExitStatus worst = Fine;
  for (const Outcome& kernel : kernels) worst = std::max(worst, kernel.status);
  return worst;
}

void Report::print(bool json) const {
  std::set<std::string_view> said;
  std::size_t failed = 0;
  std::size_t archived = 0;
  std::set<std::string_view> made;
  for (const Outcome& kernel : kernels) {
    if (kernel.status != Fine) ++failed;
    if (kernel.status == Fine && !kernel.compiled) ++archived;
    if (kernel.compiled) made.insert(kernel.fingerprint);
    if (trim(kernel.log).empty() || !said.insert(kernel.log).second) continue;
    if (kernel.status != Fine) {
      print_error(kernel.log);
    } else {
      fmt::print(stderr, "{}\n", printable(trim(kernel.log), true));
    }
  }

  if (json) {
    Json list = Json::array();
    for (const Outcome& kernel : kernels) list.push_back(json_of(kernel));
    print_json({{"ranks", ranks},
                {"compiled", compiled},
                {"linked", linked},
                {"failed", failed},
                {"waited", waited},
                {"kernels", std::move(list)}});
    return;
  }
  if (kernels.size() == 1 && failed == 1) return;
  std::vector<Row> rows;
  rows.reserve(kernels.size());
  for (const Outcome& kernel : kernels) {
    rows.push_back(
        {kernel.status == Fine ? kernel.fingerprint : "-", origin_of(kernel), kernel.arch, title_of(kernel)});
  }
  print_table(rows);
  if (kernels.size() > 1 || ranks > 1) {
    fmt::print("{} on {}: {} compiled, {} from the archive, {} failed\n", counted(kernels.size(), "kernel"),
               counted(static_cast<std::size_t>(ranks), "rank"), made.size(), archived, failed);
  }
}

}  // namespace jitcast::cli
