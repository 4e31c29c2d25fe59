// Each call of the collective that communicates, caught through MPI's profiling interface: to count its
// messages, to keep SMPI's heap off the rank's meter, and to supply what SMPI lacks.

#include <mpi.h>

#include <map>

#include "all_reduce.hpp"
#include "meter.hpp"

namespace {

using jitcast::scale::AllReduce;
using jitcast::scale::Charge;
using jitcast::scale::Meter;
using jitcast::scale::running_meter;

/// A rank makes one receive straight after its probe, so no other can take the message in between.
struct Probed {
  MPI_Comm comm;
  MPI_Status status;
};

/// By the address of the caller's request, which the collective does not move.
std::map<const MPI_Request*, AllReduce> reductions;

template <class... Parameters, class... Arguments>
int uncharged(int (*call)(Parameters...), Arguments... arguments) {
  const Charge nobody(nullptr);
  return call(arguments...);
}

void count_message(int count, MPI_Datatype type) {
  int width = 0;
  PMPI_Type_size(type, &width);
  running_meter()->count_message(static_cast<std::size_t>(count) * static_cast<std::size_t>(width));
}

MPI_Message remember(MPI_Comm comm, const MPI_Status& status) {
  const Charge nobody(nullptr);
  return new Probed{comm, status};
}

}  // namespace

int MPI_Isend(const void* buf, int count, MPI_Datatype datatype, int dst, int tag, MPI_Comm comm,
              MPI_Request* request) {
  count_message(count, datatype);
  return uncharged(PMPI_Isend, buf, count, datatype, dst, tag, comm, request);
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int* flag, MPI_Message* message, MPI_Status* status) {
  const int result = uncharged(PMPI_Iprobe, source, tag, comm, flag, status);
  if (*flag != 0) *message = remember(comm, *status);
  return result;
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  const int result = uncharged(PMPI_Probe, source, tag, comm, status);
  *message = remember(comm, *status);
  return result;
}

int MPI_Imrecv(void* buf, int count, MPI_Datatype datatype, MPI_Message* message, MPI_Request* request) {
  auto [comm, status] = *static_cast<Probed*>(*message);
  delete static_cast<Probed*>(*message);
  *message = MPI_MESSAGE_NULL;
  count_message(count, datatype);
  return uncharged(PMPI_Irecv, buf, count, datatype, status.MPI_SOURCE, status.MPI_TAG, comm, request);
}

int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  if (sendbuf != MPI_IN_PLACE) return MPI_ERR_ARG;
  Meter& meter = *running_meter();
  const Charge nobody(nullptr);
  reductions.try_emplace(request, recvbuf, count, datatype, op, comm, meter);
  return MPI_SUCCESS;
}

int MPI_Test(MPI_Request* request, int* flag, MPI_Status* status) {
  const Charge nobody(nullptr);
  const auto reduction = reductions.find(request);
  if (reduction == reductions.end()) return PMPI_Test(request, flag, status);
  *flag = reduction->second.advance() ? 1 : 0;
  if (*flag != 0) reductions.erase(reduction);
  return MPI_SUCCESS;
}

int MPI_Testall(int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
  return uncharged(PMPI_Testall, count, requests, flag, statuses);
}

// The rest is set-up. It takes simulated time, but its messages are MPI's own and are not counted.

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) { return uncharged(PMPI_Comm_dup, comm, newcomm); }
int MPI_Comm_free(MPI_Comm* comm) { return uncharged(PMPI_Comm_free, comm); }

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* comm_out) {
  return uncharged(PMPI_Comm_split, comm, color, key, comm_out);
}

int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm* newcomm) {
  return uncharged(PMPI_Comm_split_type, comm, split_type, key, info, newcomm);
}

int MPI_Bcast(void* buf, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
  return uncharged(PMPI_Bcast, buf, count, datatype, root, comm);
}

int MPI_Gather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
               MPI_Datatype recvtype, int root, MPI_Comm comm) {
  return uncharged(PMPI_Gather, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

int MPI_Reduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
               MPI_Comm comm) {
  return uncharged(PMPI_Reduce, sendbuf, recvbuf, count, datatype, op, root, comm);
}
