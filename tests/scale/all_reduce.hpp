#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <deque>
#include <vector>

#include "meter.hpp"

namespace jitcast::scale {

/// MPI_Iallreduce in place, by recursive doubling, as real MPIs reduce a few bytes. SMPI's own sends from
/// every rank to every other. Its messages count on `meter`.
class AllReduce {
 public:
  /// Sends nothing, so that no other rank runs while a container is making one.
  AllReduce(void* values, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm, Meter& meter);

  /// Whether it has ended. As in an MPI with no progress thread, it moves only in this call.
  bool advance();

 private:
  enum class Kind { Give, Combine, Swap, Take };
  struct Step {
    Kind kind;
    int partner;
  };

  void post(const Step& step);

  void* values_;
  int count_;
  MPI_Datatype type_;
  MPI_Op operation_;
  MPI_Comm comm_;
  Meter& meter_;
  std::vector<std::byte> theirs_;
  std::deque<Step> steps_;
  bool is_posted_ = false;  ///< Of the first step.
  std::array<MPI_Request, 2> requests_{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
};

}  // namespace jitcast::scale
