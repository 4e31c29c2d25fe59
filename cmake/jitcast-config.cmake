# Gives jitcast::jitcast, jitcast::program and jitcast_add_fragment, and jitcast::mpi where MPI is found.
# Ask for the component `mpi` to require that.
include("${CMAKE_CURRENT_LIST_DIR}/jitcast-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/jitcast-fragment.cmake")

if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/jitcast-mpi-targets.cmake")
  if(NOT TARGET MPI::MPI_CXX)
    find_package(MPI QUIET COMPONENTS CXX)
  endif()
  if(TARGET MPI::MPI_CXX)
    include("${CMAKE_CURRENT_LIST_DIR}/jitcast-mpi-targets.cmake")
    set(jitcast_mpi_FOUND TRUE)
  endif()
endif()

foreach(_jitcast_component IN LISTS jitcast_FIND_COMPONENTS)
  if(jitcast_FIND_REQUIRED_${_jitcast_component} AND NOT jitcast_${_jitcast_component}_FOUND)
    set(jitcast_FOUND FALSE)
    set(jitcast_NOT_FOUND_MESSAGE "no component ${_jitcast_component}: the only one is mpi, and it needs MPI for C++ and a jitcast built with it")
  endif()
endforeach()
