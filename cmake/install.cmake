include(CMakePackageConfigHelpers)

# Every path into the install is relative, so the whole of it can be moved. Dependencies that a module
# supplied are found where they were at build time.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE bin_to_lib)
set(libraries jitcast)
set(packages jitcast)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/jitcast)
if(JITCAST_MPI)
  list(APPEND libraries jitcast_mpi)
  list(APPEND packages jitcast-mpi)
  set_target_properties(jitcast_mpi PROPERTIES EXPORT_NAME mpi)
  install(TARGETS jitcast_mpi EXPORT jitcast-mpi-targets)
  install(EXPORT jitcast-mpi-targets NAMESPACE jitcast:: DESTINATION ${package_dir})
endif()
set_property(TARGET ${libraries} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
set_property(TARGET jitcast_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(${libraries} jitcast_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS jitcast jitcast_cli EXPORT jitcast-targets)
install(DIRECTORY include/jitcast TYPE INCLUDE)
install(EXPORT jitcast-targets NAMESPACE jitcast:: DESTINATION ${package_dir})
write_basic_package_version_file(jitcast-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/jitcast-config.cmake cmake/jitcast-fragment.cmake ${PROJECT_BINARY_DIR}/jitcast-config-version.cmake
        DESTINATION ${package_dir})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pkgconfig_to_include)
foreach(package IN LISTS packages)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

# The hooks have no PATH to find the program by.
set(slurm_dir ${CMAKE_INSTALL_DATADIR}/jitcast/slurm)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_BINDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_DATADIR}/jitcast/slurm
           OUTPUT_VARIABLE slurm_to_bin)
configure_file(slurm/defaults.conf.in defaults.conf @ONLY)
install(PROGRAMS slurm/prolog slurm/prolog-as-user slurm/task-prolog slurm/epilog DESTINATION ${slurm_dir})
install(FILES ${PROJECT_BINARY_DIR}/defaults.conf slurm/common slurm/prewarm.sbatch slurm/stage.sbatch
        DESTINATION ${slurm_dir})
