#pragma once

#include <mpi.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <optional>

#include "device.hpp"

namespace example {

/// Collective. Deals a node's devices out to its ranks. False unless every rank gets one.
inline bool choose_device() {
  MPI_Comm node = MPI_COMM_NULL;
  int place = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &place);
  MPI_Comm_free(&node);
  int devices = device_count();
  if (devices > 0) set_device(place % devices);
  MPI_Allreduce(MPI_IN_PLACE, &devices, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  return devices > 0;
}

/// The exit status, if the program is to end after its help or an error. Only a rank that `speaks` prints
/// those.
inline std::optional<int> parse(CLI::App& app, int argc, char** argv, bool speaks) try {
  app.parse(argc, argv);
  return std::nullopt;
} catch (const CLI::ParseError& error) {
  if (speaks) app.exit(error);
  return error.get_exit_code() == 0 ? 0 : 2;
}

/// Runs `work` between the start and the end of MPI. An exception on one rank ends them all.
inline int run_on_ranks(int argc, char** argv, int (*work)(int, char**)) try {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const int status = work(argc, argv);
  MPI_Finalize();
  return status;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}

}  // namespace example
