# What the project's own code needs beyond the public headers.
add_library(jitcast_internal INTERFACE)
target_include_directories(jitcast_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(jitcast_internal INTERFACE fmt::fmt nlohmann_json::nlohmann_json
  tomlplusplus::tomlplusplus Threads::Threads)

add_library(jitcast SHARED
  core/artifact.cpp core/build_id.cpp core/cubin.cpp core/difference.cpp core/digest.cpp core/environment.cpp
  core/facts.cpp core/file.cpp core/image.cpp
  core/layer.cpp core/options.cpp core/quantity.cpp core/request.cpp core/scope.cpp core/snapshot.cpp
  core/stack.cpp core/text.cpp core/typed.cpp core/unit.cpp core/words.cpp
  config/config.cpp config/fields.cpp config/files.cpp config/options.cpp config/settings.cpp
  seal/expand.cpp seal/file_cache.cpp seal/headers.cpp seal/kept_inputs.cpp seal/lexer.cpp
  seal/macros.cpp seal/probes.cpp seal/rewriter.cpp seal/scan.cpp
  seal/seal.cpp seal/sealer.cpp seal/shared_headers.cpp seal/sources.cpp seal/toolkit.cpp
  toolchain/build.cpp toolchain/compile.cpp toolchain/library.cpp toolchain/link.cpp
  toolchain/nvjitlink.cpp toolchain/nvrtc.cpp toolchain/symbols.cpp toolchain/threads.cpp
  archive/archive.cpp archive/claims.cpp archive/entry.cpp archive/folder.cpp
  archive/hdf5_layout.cpp archive/heartbeat.cpp archive/names.cpp
  archive/pack.cpp archive/use.cpp archive/user_block.cpp
  cache/cache.cpp cache/engine.cpp cache/explainer.cpp cache/memory.cpp
  cache/reporter.cpp cache/stages.cpp cache/tiers.cpp
  manifest/definitions.cpp manifest/files.cpp manifest/manifest.cpp manifest/pins.cpp
  manifest/recorder.cpp manifest/transcript.cpp)
add_library(jitcast::jitcast ALIAS jitcast)
target_compile_features(jitcast PUBLIC cxx_std_20)
target_include_directories(jitcast PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(jitcast PRIVATE jitcast_internal PkgConfig::xxhash ${CMAKE_DL_LIBS})
set_source_files_properties(seal/toolkit.cpp PROPERTIES
  COMPILE_DEFINITIONS "JITCAST_DEFAULT_TOOLKIT=\"${JITCAST_DEFAULT_TOOLKIT}\"")

# For the program alone, so that no host gets libhdf5 from jitcast.
add_library(jitcast_upkeep STATIC
  upkeep/debris.cpp upkeep/gc.cpp upkeep/hdf5_check.cpp upkeep/pack_writer.cpp
  upkeep/packing.cpp upkeep/policy.cpp upkeep/rewrite.cpp upkeep/stage.cpp upkeep/survey.cpp
  upkeep/tour.cpp upkeep/unasked.cpp upkeep/uses.cpp upkeep/verify.cpp)
target_link_libraries(jitcast_upkeep PUBLIC jitcast jitcast_internal PRIVATE HDF5::HDF5)

if(JITCAST_MPI)
  add_library(jitcast_mpi SHARED
    mpi/cache.cpp mpi/channel.cpp mpi/collective.cpp mpi/configuration.cpp mpi/dispatcher.cpp mpi/exchange.cpp
    mpi/groups.cpp mpi/leader.cpp mpi/mounts.cpp mpi/node.cpp mpi/sealing.cpp mpi/topology.cpp mpi/workshop.cpp)
  add_library(jitcast::mpi ALIAS jitcast_mpi)
  target_link_libraries(jitcast_mpi PUBLIC jitcast MPI::MPI_CXX PRIVATE jitcast_internal)
  set_target_properties(jitcast_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
endif()

set_target_properties(jitcast PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# Lets the compiler inline the library's own functions, such as the lexer's.
target_compile_options(jitcast PRIVATE -fno-semantic-interposition)
