add_executable(jitcast_cli
  jitcast/compile.cpp jitcast/config.cpp jitcast/embed.cpp
  jitcast/extract.cpp jitcast/gc.cpp jitcast/inspect.cpp jitcast/ls.cpp
  jitcast/main.cpp jitcast/pack.cpp jitcast/report.cpp jitcast/show.cpp jitcast/stats.cpp
  jitcast/terminal.cpp jitcast/upkeep.cpp jitcast/verify.cpp jitcast/warm.cpp jitcast/world.cpp)
set_target_properties(jitcast_cli PROPERTIES OUTPUT_NAME jitcast EXPORT_NAME program)
add_executable(jitcast::program ALIAS jitcast_cli)
target_compile_definitions(jitcast_cli PRIVATE JITCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(jitcast_cli PRIVATE jitcast::mpi jitcast_upkeep CLI11::CLI11)

if(JITCAST_TESTS)
  add_executable(jitcast-startup examples/startup.cpp)
  target_link_libraries(jitcast-startup PRIVATE jitcast::mpi)

  # Its fragment is compiled at build time.
  if(JITCAST_NVRTC)
    add_executable(jitcast-solver examples/solver.cpp)
    target_link_libraries(jitcast-solver PRIVATE jitcast::mpi)
    jitcast_add_fragment(jitcast-solver NAME eos_air SOURCE examples/solver/eos/ideal.cu ARCH sm_80 DEFINES GAMMA=1.4
                         TOOLKIT ${JITCAST_DEFAULT_TOOLKIT})
  endif()

  add_library(jitcast_direct STATIC bench/direct.cpp)
  target_include_directories(jitcast_direct PUBLIC bench)
  target_link_libraries(jitcast_direct PUBLIC jitcast::jitcast jitcast_internal)

  add_executable(jitcast-bench bench/bench.cpp)
  target_link_libraries(jitcast-bench PRIVATE jitcast::mpi jitcast_direct)

  add_executable(jitcast-lto-bench bench/lto.cpp)
  target_link_libraries(jitcast-lto-bench PRIVATE jitcast_direct)

  add_executable(jitcast-archive-bench bench/archive.cpp)
  target_link_libraries(jitcast-archive-bench PRIVATE jitcast::jitcast jitcast_internal)
endif()
