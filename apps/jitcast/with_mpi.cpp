#include "mpi/collective.hpp"
#include "replay.hpp"
#include "world.hpp"

namespace jitcast::cli {

ExitStatus warm_together(Replay& replay) {
  World world;
  std::string problem;
  try {
    bool is_loaded = false;
    ManifestFiles files = world.read_once(replay.arguments().manifest, [&](ManifestFiles& read) {
      replay.load(read);
      is_loaded = true;
    });
    if (!is_loaded) replay.load(files);
  } catch (const Error& error) {
    problem = error.what();
  }
  if (world.any_problem(problem)) return WrongInput;

  mpi::Collective collective(
      MPI_COMM_WORLD,
      [&](const std::vector<ConfigFile>& files) { return replay.configure(files, world.is_first()); },
      replay.hooks());
  Report report;
  if (!replay.arguments().dry_run) {
    const std::vector<Result> results = collective.get_all(replay.requests());
    report = replay.report_of(results, collective.engine().counters());
    if (collective.leads_node()) replay.stage(report);
  } else if (world.is_first()) {
    report = replay.dry_run(collective.config());
  }
  report = world.merge(std::move(report));
  Replay::stop_watching();
  if (world.is_first()) replay.conclude(collective.config(), report);
  return world.agree(report.status());
}

}  // namespace jitcast::cli
