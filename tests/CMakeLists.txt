find_package(GTest 1.11 CONFIG)
if(NOT GTest_FOUND OR NOT JITCAST_NVRTC)
  set(why "the tests need GoogleTest, and NVRTC in JITCAST_DEFAULT_TOOLKIT (${JITCAST_DEFAULT_TOOLKIT})")
  message(STATUS "Skipped: ${why}")
  add_test(NAME All COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${why}")
  set_tests_properties(All PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
  return()
endif()
include(GoogleTest)

# A toolkit that is the real one but for a libnvrtc which counts the compiles.
set(counting_toolkit ${CMAKE_CURRENT_BINARY_DIR}/counting-toolkit)
add_library(counting_nvrtc MODULE support/counting_nvrtc.cpp)
set_target_properties(counting_nvrtc PROPERTIES OUTPUT_NAME nvrtc LIBRARY_OUTPUT_DIRECTORY ${counting_toolkit}/lib)
target_link_options(counting_nvrtc PRIVATE LINKER:--no-as-needed,--build-id)
target_link_libraries(counting_nvrtc PRIVATE ${JITCAST_NVRTC} ${CMAKE_DL_LIBS})
cmake_path(GET JITCAST_NVRTC PARENT_PATH real_libraries)
file(GLOB builtins ${real_libraries}/libnvrtc-builtins.so*)
list(GET builtins 0 builtins)
file(GLOB headers ${JITCAST_DEFAULT_TOOLKIT}/targets/*/include)
list(APPEND headers ${JITCAST_DEFAULT_TOOLKIT}/include)
list(GET headers 0 headers)
file(MAKE_DIRECTORY ${counting_toolkit}/lib)
file(CREATE_LINK ${builtins} ${counting_toolkit}/lib/libnvrtc-builtins.so SYMBOLIC)
file(CREATE_LINK ${headers} ${counting_toolkit}/include SYMBOLIC)

add_executable(jitcast-test-job mpi/job.cpp)
target_link_libraries(jitcast-test-job PRIVATE jitcast::mpi jitcast_internal)

add_library(test_support STATIC
  support/child.cpp support/command.cpp support/faults.cpp support/kernels.cpp support/samples.cpp support/scratch.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC jitcast::mpi jitcast_direct jitcast_upkeep GTest::gmock ${CMAKE_DL_LIBS})
target_compile_options(test_support PUBLIC -O0) # Optimizing tests costs more time than it saves.
target_compile_definitions(test_support PUBLIC
  JITCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  JITCAST_COUNTING_TOOLKIT="${counting_toolkit}"
  JITCAST_MPIEXEC="${MPIEXEC_EXECUTABLE}"
  JITCAST_PROGRAM="$<TARGET_FILE:jitcast_cli>"
  JITCAST_EXAMPLE="$<TARGET_FILE:jitcast-startup>"
  JITCAST_GENERATED="$<TARGET_FILE:jitcast-generated>"
  JITCAST_WITHOUT_MPI="$<TARGET_FILE:jitcast-without-mpi>"
  JITCAST_SOLVER="$<TARGET_FILE:jitcast-solver>"
  JITCAST_TEST_JOB="$<TARGET_FILE:jitcast-test-job>")

add_executable(jitcast-tests
  apps/inspect_test.cpp apps/link_test.cpp apps/program_test.cpp apps/replay_test.cpp apps/upkeep_test.cpp
  archive/archive_test.cpp archive/format_test.cpp archive/host_test.cpp
  archive/names_test.cpp archive/pack_test.cpp
  cache/cache_test.cpp cache/explain_test.cpp cache/tiers_test.cpp
  core/quantity_test.cpp core/request_test.cpp core/text_test.cpp
  config/config_test.cpp config/levels_test.cpp core/scope_test.cpp
  link/images_test.cpp link/linking_test.cpp link/lto_test.cpp link/targets_test.cpp
  manifest/manifest_test.cpp manifest/recording_test.cpp
  mpi/decisions_test.cpp mpi/job_test.cpp seal/fingerprint_test.cpp
  seal/leaks_test.cpp seal/same_code_test.cpp seal/scan_test.cpp toolchain/compile_test.cpp
  upkeep/gc_test.cpp upkeep/policy_test.cpp upkeep/tour_test.cpp upkeep/verify_test.cpp)
target_link_libraries(jitcast-tests PRIVATE test_support HDF5::HDF5 GTest::gmock_main)

add_executable(jitcast-shared-tests
  shared/claims_test.cpp shared/faults_test.cpp shared/fixture.cpp shared/soak_test.cpp shared/users_test.cpp)
target_link_libraries(jitcast-shared-tests PRIVATE test_support GTest::gmock_main)

add_executable(jitcast-rank-tests
  mpi/ranks.cpp mpi/archive_test.cpp mpi/collective_test.cpp mpi/groups_test.cpp mpi/link_test.cpp mpi/nodes_test.cpp)
target_link_libraries(jitcast-rank-tests PRIVATE test_support)

# Built here so that the warnings and the linters cover them; install/check builds them as an outsider.
add_library(consumers OBJECT install/consumer/alone.cpp install/consumer/embedded.cpp install/consumer/together.cpp)
target_link_libraries(consumers PRIVATE jitcast::mpi)

# Likewise; fuzz/run builds them with libFuzzer.
add_library(fuzz_targets OBJECT fuzz/entry.cpp fuzz/main.cpp fuzz/pack.cpp fuzz/scan.cpp fuzz/use.cpp)
target_link_libraries(fuzz_targets PRIVATE jitcast::jitcast jitcast_internal)
target_compile_options(fuzz_targets PRIVATE -O0)

# The library once more, for race-check to build.
get_target_property(library_sources jitcast SOURCES)
list(TRANSFORM library_sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(jitcast-race-tests EXCLUDE_FROM_ALL ${library_sources} core/scope_test.cpp support/scratch.cpp)
set_target_properties(jitcast-race-tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(jitcast-race-tests PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(jitcast-race-tests PRIVATE JITCAST_DEFAULT_TOOLKIT="${JITCAST_DEFAULT_TOOLKIT}")
target_compile_options(jitcast-race-tests PRIVATE -fsanitize=thread -O0 -g1)
target_link_options(jitcast-race-tests PRIVATE -fsanitize=thread)
target_link_libraries(jitcast-race-tests PRIVATE $<TARGET_PROPERTY:jitcast,LINK_LIBRARIES> GTest::gmock_main)

file(STRINGS oversubscribe.env environment REGEX "^[A-Z]")
gtest_discover_tests(jitcast-tests NO_PRETTY_VALUES TEST_FILTER "-JobOn*" TEST_LIST discovered DISCOVERY_TIMEOUT 60)
gtest_discover_tests(jitcast-shared-tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
# gtest_discover_tests cannot pass on a property that is a list.
file(CONFIGURE OUTPUT discovered.cmake @ONLY CONTENT [[
set_tests_properties(${discovered} PROPERTIES ENVIRONMENT "@environment@" TIMEOUT 300)
]])
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/discovered.cmake)

function(add_launched_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 1200)
endfunction()

set(cluster ${CMAKE_CURRENT_SOURCE_DIR}/cluster)
set(rank_tests $<TARGET_FILE:jitcast-rank-tests>)
foreach(ranks 1 2 3 7 32)
  add_launched_test(Ranks.${ranks} ${MPIEXEC_EXECUTABLE} -n ${ranks} ${rank_tests} --gtest_filter=Collective.*:LinkedTogether.*:Messages.*)
endforeach()
add_launched_test(Ranks.Jobs ${MPIEXEC_EXECUTABLE} -n 8 ${rank_tests} --gtest_filter=JobsOnOneArchive.*)
add_launched_test(Nodes.ThreeUneven ${cluster} --
  ${MPIEXEC_EXECUTABLE} -H n1:1,n2:4,n3:2 ${rank_tests} --gtest_filter=Collective.*:LinkedTogether.*:Nodes.*)
add_launched_test(Nodes.FourInterleaved ${cluster} --
  ${MPIEXEC_EXECUTABLE} -H n1:2,n2:2,n3:2,n4:2 --map-by node ${rank_tests} --gtest_filter=Collective.*:LinkedTogether.*:Nodes.*)
add_launched_test(Nodes.Job ${cluster} -- $<TARGET_FILE:jitcast-tests> --gtest_filter=JobOnNodes.*)
add_launched_test(Gluster.Ranks ${cluster} --gluster --
  ${MPIEXEC_EXECUTABLE} -H n1:2,n2:1,n3:1,n4:2 ${rank_tests} --gtest_filter=SharedFilesystem.*)
add_launched_test(Gluster.Job ${cluster} --gluster -- $<TARGET_FILE:jitcast-tests> --gtest_filter=JobOnSharedFilesystem.*)
add_launched_test(Gluster.Jobs ${cluster} --gluster --
  ${MPIEXEC_EXECUTABLE} -H n1:2,n2:2,n3:2,n4:2 ${rank_tests} --gtest_filter=JobsOnOneArchive.*)
foreach(suite Claiming Faults Injected Soak Users)
  add_launched_test(Gluster.${suite} ${cluster} --gluster -- $<TARGET_FILE:jitcast-shared-tests> --gtest_filter=${suite}*)
endforeach()
add_launched_test(Slurm ${cluster} --gluster --slurm --
  ${CMAKE_CURRENT_SOURCE_DIR}/slurm/check ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${JITCAST_DEFAULT_TOOLKIT})
add_launched_test(Install.WithoutMpi ${CMAKE_CURRENT_SOURCE_DIR}/install/without-mpi
  ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR} ${CMAKE_CXX_COMPILER})
add_launched_test(Fuzz ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run ${PROJECT_BINARY_DIR}/fuzz -seed=1 -runs=20000)
add_launched_test(Scopes.UnderThreadSanitizer ${CMAKE_CURRENT_SOURCE_DIR}/race-check
  ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
add_launched_test(Install ${CMAKE_CURRENT_SOURCE_DIR}/install/check
  ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER} ${MPI_CXX_COMPILER} ${MPIEXEC_EXECUTABLE})
add_dependencies(jitcast-tests counting_nvrtc jitcast_cli jitcast-generated jitcast-solver jitcast-startup
  jitcast-test-job jitcast-without-mpi)
add_dependencies(jitcast-shared-tests counting_nvrtc jitcast_cli)
add_dependencies(jitcast-rank-tests counting_nvrtc)
