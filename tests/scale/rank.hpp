#pragma once

#include <string>
#include <vector>

#include "base/digest.hpp"
#include "meter.hpp"
#include "workload.hpp"

namespace jitcast::scale {

/// What became of one rank. Times are simulated seconds since the job began.
struct Outcome {
  Meter meter;
  double constructed = 0;
  double served = 0;
  std::vector<Fingerprint> compiled;
  std::string problem;  ///< Empty if it got the right bytes and no warning.
};

/// The body of a simulated process: from MPI_Init, through one `get_all`, to MPI_Finalize.
void run_rank(const Workload& workload, int rank, Outcome& outcome);

}  // namespace jitcast::scale
