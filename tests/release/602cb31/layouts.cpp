// Makes clang lay out each type that a program built for 602cb31 holds.

#include <jitcast/mpi.hpp>

namespace jitcast {

template <class... Types>
constexpr std::size_t SizeOfAll = (sizeof(Types) + ...);

static_assert(SizeOfAll<Artifact, Cache, CapturedScope, Counters, Error, Fragment, Module, Options, Pending,
                        Provenance, Request, Result, Scope, Settings, Target, cuda::Argument, cuda::Dim3,
                        cuda::ExactSums, cuda::Launch, cuda::Program, cuda::Variable, mpi::Cache> > 0);

}  // namespace jitcast
