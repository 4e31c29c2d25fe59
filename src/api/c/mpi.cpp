#include "jitcast/mpi.hpp"

#include "api/c/objects.hpp"
#include "jitcast/jitcast_mpi.h"
#include "mpi/channel.hpp"

using namespace jitcast;
using namespace jitcast::c;

jitcast_status jitcast_mpi_cache_create(MPI_Comm comm, const jitcast_settings* settings,
                                        jitcast_cache** cache) {
  return produce(__func__, cache, [&] { return add_cache(mpi::Cache(comm, SettingsObject::of(settings))); });
}

jitcast_status jitcast_mpi_cache_create_f(MPI_Fint comm, const jitcast_settings* settings,
                                          jitcast_cache** cache) {
  return produce(__func__, cache, [&] {
    // The conversion is a call of MPI too.
    mpi::check_abi();
    mpi::check_running();
    return add_cache(mpi::Cache(MPI_Comm_f2c(comm), SettingsObject::of(settings)));
  });
}
