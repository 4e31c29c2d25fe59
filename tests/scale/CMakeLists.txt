# The collective under SimGrid's SMPI. docs/scale.md says what is real and what is replaced.

pkg_check_modules(jitcast_simgrid QUIET IMPORTED_TARGET simgrid>=3.32)
if(NOT jitcast_simgrid_FOUND)
  add_skipped_test(Scale "the simulation needs SimGrid 3.32 or later (libsimgrid-dev)")
  return()
elseif(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_skipped_test(Scale "the sanitizers cannot follow SimGrid from one stack to the next")
  return()
endif()

add_library(scale_smpi INTERFACE)
target_include_directories(scale_smpi SYSTEM INTERFACE ${jitcast_simgrid_INCLUDEDIR}/smpi)
target_link_libraries(scale_smpi INTERFACE jitcast_internal PkgConfig::jitcast_simgrid)

get_target_property(sources jitcast_mpi_objects SOURCES)
list(FILTER sources INCLUDE REGEX "^mpi/")
list(REMOVE_ITEM sources mpi/build_threads.cpp mpi/merge.cpp)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_library(scale_collective OBJECT ${sources})
set_target_properties(scale_collective PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
# For the tests' flags and precompiled headers. CPU time is not simulated, so this code needs no optimizing.
target_link_libraries(scale_collective PRIVATE scale_smpi test_main)
target_precompile_headers(scale_collective REUSE_FROM test_main)

add_executable(jitcast-scale
  all_reduce.cpp build_threads.cpp host.cpp main.cpp meter.cpp mpi_calls.cpp rank.cpp workload.cpp)
target_compile_options(jitcast-scale PRIVATE -O1)
target_compile_definitions(jitcast-scale PRIVATE JITCAST_PLATFORM="${CMAKE_CURRENT_SOURCE_DIR}/platform.xml")
target_link_libraries(jitcast-scale PRIVATE scale_collective scale_smpi jitcast_static)
# For host.hpp.
target_link_options(jitcast-scale PRIVATE
  LINKER:--wrap=nanosleep,--wrap=_ZNSt6chrono3_V212steady_clock3nowEv,--wrap=_ZN7jitcast3mpi6Mounts4readEv)

add_test(NAME Scale COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:jitcast-scale>)
set_tests_properties(Scale PROPERTIES TIMEOUT 600 PROCESSORS 2 COST 10)
