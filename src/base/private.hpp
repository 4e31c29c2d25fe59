#pragma once

/// Marks what libjitcast exports for libjitcast_mpi alone. exports.map ties those symbols to one version.
#define JITCAST_PRIVATE __attribute__((visibility("default")))
