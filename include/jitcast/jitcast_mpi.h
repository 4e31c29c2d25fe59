/* The collective cache for C99. All else is in jitcast.h. */
#pragma once

#include <mpi.h>

#include "jitcast/jitcast.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Collective, between MPI_Init and MPI_Finalize. Duplicates `comm`. `settings` may be NULL. A wrong
 * argument is refused before any communication, so if only some ranks fail, the job must abort. */
JITCAST_API jitcast_status jitcast_mpi_cache_create(MPI_Comm comm, const jitcast_settings* settings,
                                                    jitcast_cache** cache);
/* The same for Fortran's handle of a communicator. */
JITCAST_API jitcast_status jitcast_mpi_cache_create_f(MPI_Fint comm, const jitcast_settings* settings,
                                                      jitcast_cache** cache);

#ifdef __cplusplus
}
#endif
