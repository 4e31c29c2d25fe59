#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "commands.hpp"
#include "jitcast/cache.hpp"
#include "jitcast/mpi.hpp"
#include "manifest/manifest.hpp"
#include "report.hpp"
#include "terminal.hpp"
#include "upkeep/unasked.hpp"
#include "world.hpp"

namespace jitcast::cli {
namespace {

/// Not SLURM_PROCID, which a batch script has too.
bool under_launcher() {
  const auto variables = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"};
  return std::any_of(variables.begin(), variables.end(),
                     [](const char* name) { return std::getenv(name) != nullptr; });
}

template <class AnyCache>
Report warm_with(AnyCache& cache, const std::vector<ManifestKernel>& kernels) {
  std::vector<Request> requests;
  requests.reserve(kernels.size());
  for (const ManifestKernel& kernel : kernels) requests.push_back(kernel.request);
  const std::vector<Result> results = cache.get_all(requests);
  Report report = Report::of(cache.counters(), {});
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    report.kernels.push_back(Outcome::of(requests[index], results[index]));
    report.kernels.back().sweep = kernels[index].sweep;
  }
  return report;
}

/// Packs the shared archive if that is due. Trouble here does not fail the run, whose kernels are ready.
void pack_if_due(const CommonArguments& common, const Report& report) try {
  std::fflush(stdout);
  std::vector<Fingerprint> kernels;
  for (const Outcome& kernel : report.kernels) {
    if (const auto fingerprint = Digest::from_hex(kernel.fingerprint)) kernels.push_back(*fingerprint);
  }
  if (const auto findings = upkeep::pack_if_due(Archive(archive_of(common)), kernels); !findings.empty()) {
    print_warning(fmt::format("while packing: {}{}", findings.front().message,
                              findings.size() > 1 ? " (and more, which `jitcast pack` lists)" : ""));
  }
} catch (const std::runtime_error&) {
  return;  // The default archive is refused, as the cache has said.
}

/// Settings that also note whether the cache has warned. An archive in trouble is not packed.
Settings watching(Settings settings, bool& warned) {
  settings.on_warning = [&warned](std::string_view message) {
    warned = true;
    if (Config::load().settings.log_level != LogLevel::Quiet) print_warning(message);
  };
  return settings;
}

ExitStatus warm_alone(const CommonArguments& common, const WarmArguments& arguments) {
  const auto kernels = parse_manifest(read_manifest(arguments.manifest), arguments.manifest, arguments.archs);
  bool warned = false;
  Cache cache(watching(settings_of(common), warned));
  const Report report = warm_with(cache, kernels);
  report.print(common.json);
  if (!warned) pack_if_due(common, report);
  return report.status();
}

ExitStatus warm_together(const CommonArguments& common, const WarmArguments& arguments) {
  World world;
  std::vector<ManifestKernel> kernels;
  std::string problem;
  try {
    kernels = parse_manifest(world.read_once(arguments.manifest), arguments.manifest, arguments.archs);
  } catch (const Error& error) {
    problem = error.what();
  }
  if (world.any_problem(problem)) return WrongInput;

  bool warned = false;
  mpi::Cache cache(MPI_COMM_WORLD, watching(settings_of(common, world.is_first()), warned));
  const Report report = world.merge(warm_with(cache, kernels));
  if (world.is_first()) report.print(common.json);
  if (world.is_first() && !warned) pack_if_due(common, report);
  return world.agree(report.status());
}

}  // namespace

ExitStatus warm(const CommonArguments& common, const WarmArguments& arguments) {
  const bool together = arguments.mpi || (!arguments.no_mpi && under_launcher());
  return together ? warm_together(common, arguments) : warm_alone(common, arguments);
}

}  // namespace jitcast::cli
