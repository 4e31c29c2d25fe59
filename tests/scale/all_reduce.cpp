#include "all_reduce.hpp"

#include <bit>
#include <utility>

#include "mpi/channel.hpp"

namespace jitcast::scale {
namespace {

using mpi::check;

constexpr int OwnTag = 1000;  // Past every mpi::Tag.

}  // namespace

AllReduce::AllReduce(void* values, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm comm,
                     Meter& meter)
    : values_(values), count_(count), type_(type), operation_(operation), comm_(comm), meter_(meter) {
  int rank = 0;
  int size = 0;
  int width = 0;
  check(PMPI_Comm_rank(comm, &rank));
  check(PMPI_Comm_size(comm, &size));
  check(PMPI_Type_size(type, &width));
  theirs_.resize(static_cast<std::size_t>(count) * static_cast<std::size_t>(width));
  const int corners = static_cast<int>(std::bit_floor(static_cast<unsigned>(size)));
  if (rank >= corners) {
    steps_ = {{Kind::Give, rank - corners}, {Kind::Take, rank - corners}};
  } else {
    for (int bit = 1; bit < corners; bit *= 2) steps_.push_back({Kind::Swap, rank ^ bit});
    if (rank + corners < size) {
      steps_.push_front({Kind::Combine, rank + corners});
      steps_.push_back({Kind::Give, rank + corners});
    }
  }
}

void AllReduce::post(const Step& step) {
  if (step.kind == Kind::Give || step.kind == Kind::Swap) {
    check(PMPI_Isend(values_, count_, type_, step.partner, OwnTag, comm_, &requests_.front()));
    meter_.count_message(theirs_.size());
  }
  if (step.kind != Kind::Give) {
    void* into = step.kind == Kind::Take ? values_ : theirs_.data();
    check(PMPI_Irecv(into, count_, type_, step.partner, OwnTag, comm_, &requests_.back()));
    meter_.count_message(theirs_.size());
  }
}

bool AllReduce::advance() {
  for (; !steps_.empty(); steps_.pop_front()) {
    if (!std::exchange(is_posted_, true)) post(steps_.front());
    for (MPI_Request& request : requests_) {
      int done = 1;
      if (request != MPI_REQUEST_NULL) check(PMPI_Test(&request, &done, MPI_STATUS_IGNORE));
      if (done == 0) return false;
    }
    if (const Kind kind = steps_.front().kind; kind == Kind::Combine || kind == Kind::Swap)
      check(PMPI_Reduce_local(theirs_.data(), values_, count_, type_, operation_));
    is_posted_ = false;
  }
  return true;
}

}  // namespace jitcast::scale
