#include <algorithm>
#include <cstdlib>

#include "commands.hpp"
#include "jitcast/cache.hpp"
#include "jitcast/mpi.hpp"
#include "manifest/manifest.hpp"
#include "report.hpp"
#include "terminal.hpp"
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
  Report report{1, cache.counters().compiles, {}};
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    report.kernels.push_back(Outcome::of(requests[index], results[index]));
    report.kernels.back().sweep = kernels[index].sweep;
  }
  return report;
}

ExitStatus warm_alone(const CommonArguments& common, const WarmArguments& arguments) {
  const auto kernels = parse_manifest(read_manifest(arguments.manifest), arguments.manifest, arguments.archs);
  Cache cache(settings_of(common));
  const Report report = warm_with(cache, kernels);
  report.print(common.json);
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

  mpi::Cache cache(MPI_COMM_WORLD, settings_of(common, world.is_first()));
  const Report report = world.merge(warm_with(cache, kernels));
  if (world.is_first()) report.print(common.json);
  return world.agree(report.status());
}

}  // namespace

ExitStatus warm(const CommonArguments& common, const WarmArguments& arguments) {
  const bool together = arguments.mpi || (!arguments.no_mpi && under_launcher());
  return together ? warm_together(common, arguments) : warm_alone(common, arguments);
}

}  // namespace jitcast::cli
