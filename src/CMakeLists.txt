set(public_headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# What the project's own code needs beyond the public headers. Whatever uses it links the static libraries, because
# the shared ones hide those symbols.
add_library(jitcast_internal INTERFACE)
target_include_directories(jitcast_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}
  ${public_headers})
target_link_libraries(jitcast_internal INTERFACE fmt::fmt nlohmann_json::nlohmann_json
  tomlplusplus::tomlplusplus Threads::Threads)

configure_file(exports.map exports.map @ONLY)
include(deterministic/texts.cmake)
add_subdirectory(worker)

# Makes <name> and <name>_static from one compile of the sources, as jitcast::<alias> and jitcast::<alias>_static.
function(jitcast_add_libraries name alias)
  add_library(${name}_objects OBJECT ${ARGN})
  set_target_properties(${name}_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name}_objects PRIVATE -fno-semantic-interposition)
  target_link_libraries(${name}_objects PRIVATE jitcast_internal)
  jitcast_precompile_headers(${name}_objects)
  add_library(${name} SHARED $<TARGET_OBJECTS:${name}_objects>)
  add_library(${name}_static STATIC $<TARGET_OBJECTS:${name}_objects>)
  foreach(kind "" _static)
    add_library(jitcast::${alias}${kind} ALIAS ${name}${kind})
    set_target_properties(${name}${kind} PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${alias}${kind})
    target_compile_features(${name}${kind} PUBLIC cxx_std_20)
    target_include_directories(${name}${kind} PUBLIC ${public_headers})
    target_link_libraries(${name}${kind} PRIVATE $<BUILD_INTERFACE:jitcast_internal>)
  endforeach()
  set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${jitcast_soname} LINK_DEPENDS ${exports})
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}")
endfunction()

jitcast_add_libraries(jitcast jitcast
  core/artifact.cpp core/build_id.cpp core/cubin.cpp core/determinism.cpp core/difference.cpp core/digest.cpp
  core/deep_stack.cpp core/environment.cpp core/facts.cpp core/file.cpp core/fork.cpp core/image.cpp
  core/layer.cpp core/options.cpp core/quantity.cpp core/request.cpp core/scope.cpp core/snapshot.cpp
  core/stack.cpp core/text.cpp core/typed.cpp core/unit.cpp core/word_set.cpp core/words.cpp
  config/config.cpp config/fields.cpp config/files.cpp config/options.cpp config/settings.cpp
  seal/determinism.cpp seal/expand.cpp seal/file_cache.cpp seal/headers.cpp seal/kept_inputs.cpp seal/lexer.cpp seal/linkage.cpp
  seal/macros.cpp seal/probes.cpp seal/rewriter.cpp seal/scan.cpp
  seal/seal.cpp seal/sealer.cpp seal/shared_headers.cpp seal/sources.cpp seal/toolkit.cpp
  toolchain/compile.cpp toolchain/in_host.cpp toolchain/link.cpp toolchain/pool.cpp toolchain/preamble.cpp
  toolchain/precompiled.cpp toolchain/spawn.cpp toolchain/symbols.cpp toolchain/timer.cpp toolchain/toolchain.cpp
  toolchain/worker.cpp worker/library.cpp worker/line.cpp worker/nvjitlink.cpp worker/nvrtc.cpp worker/order.cpp
  deterministic/build.cpp deterministic/instructions.cpp deterministic/places.cpp deterministic/ptx.cpp
  deterministic/rewrite.cpp deterministic/survey.cpp deterministic/tokens.cpp
  driver/driver.cpp cuda/exact_launch.cpp cuda/held_sums.cpp cuda/program.cpp cuda/scratch.cpp
  archive/archive.cpp archive/claims.cpp archive/entry.cpp archive/folder.cpp archive/format.cpp
  archive/hdf5_layout.cpp archive/heartbeat.cpp archive/names.cpp
  archive/pack.cpp archive/use.cpp archive/user_block.cpp
  cache/background.cpp cache/cache.cpp cache/cpus.cpp cache/engine.cpp cache/explainer.cpp cache/memory.cpp
  cache/pending.cpp cache/process_engine.cpp cache/reporter.cpp cache/stages.cpp cache/tiers.cpp
  manifest/definitions.cpp manifest/files.cpp manifest/manifest.cpp manifest/pins.cpp
  manifest/recorder.cpp manifest/transcript.cpp
  bindings/artifact.cpp bindings/cache.cpp bindings/calls.cpp bindings/handles.cpp bindings/keys.cpp
  bindings/program.cpp bindings/request.cpp bindings/settings.cpp)
foreach(library jitcast_objects jitcast jitcast_static)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:PkgConfig::jitcast_xxhash> ${CMAKE_DL_LIBS})
endforeach()
foreach(library jitcast jitcast_static)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:jitcast_worker_bytes>)
endforeach()
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE bin_to_lib)
configure_file(toolchain/worker_paths.hpp.in generated/worker_paths.hpp @ONLY)
set_source_files_properties(seal/toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS "JITCAST_DEFAULT_TOOLKIT=\"${JITCAST_DEFAULT_TOOLKIT}\"")

if(JITCAST_PROGRAM)
  # For the program alone, so that no host gets libhdf5 from jitcast.
  add_library(jitcast_upkeep STATIC
    upkeep/debris.cpp upkeep/gc.cpp upkeep/hdf5_check.cpp upkeep/pack_writer.cpp
    upkeep/packing.cpp upkeep/policy.cpp upkeep/rewrite.cpp upkeep/stage.cpp upkeep/survey.cpp
    upkeep/tour.cpp upkeep/unasked.cpp upkeep/uses.cpp upkeep/verify.cpp)
  target_link_libraries(jitcast_upkeep PUBLIC jitcast_static jitcast_internal PRIVATE HDF5::HDF5)
  jitcast_precompile_headers(jitcast_upkeep)
endif()

if(JITCAST_MPI)
  jitcast_add_libraries(jitcast_mpi mpi
    mpi/cache.cpp mpi/channel.cpp mpi/collective.cpp mpi/configuration.cpp mpi/dispatcher.cpp mpi/exchange.cpp
    mpi/groups.cpp mpi/leader.cpp mpi/merge.cpp mpi/mounts.cpp mpi/node.cpp mpi/sealing.cpp mpi/topology.cpp
    mpi/workshop.cpp bindings/mpi.cpp)
  # An install gets its MPI from jitcast-config.cmake, for whichever language the user has.
  target_link_libraries(jitcast_mpi_objects PRIVATE MPI::MPI_CXX)
  target_link_libraries(jitcast_mpi PUBLIC jitcast $<BUILD_INTERFACE:MPI::MPI_CXX>)
  target_link_libraries(jitcast_mpi_static PUBLIC jitcast_static $<BUILD_INTERFACE:MPI::MPI_CXX>)
endif()
