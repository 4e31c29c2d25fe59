include(CMakePackageConfigHelpers)

# Every path into the install is relative, so the whole of it can be moved. Dependencies that a module
# supplied are found where they were at build time.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE bin_to_lib)
set_property(TARGET jitcast jitcast_mpi APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
set_property(TARGET jitcast_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
set_target_properties(jitcast jitcast_mpi jitcast_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_target_properties(jitcast_mpi PROPERTIES EXPORT_NAME mpi)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/jitcast)
install(TARGETS jitcast jitcast_cli EXPORT jitcast-targets)
install(TARGETS jitcast_mpi EXPORT jitcast-mpi-targets)
install(DIRECTORY include/jitcast TYPE INCLUDE)
install(EXPORT jitcast-targets NAMESPACE jitcast:: DESTINATION ${package_dir})
install(EXPORT jitcast-mpi-targets NAMESPACE jitcast:: DESTINATION ${package_dir})
write_basic_package_version_file(jitcast-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/jitcast-config.cmake cmake/jitcast-fragment.cmake ${PROJECT_BINARY_DIR}/jitcast-config-version.cmake
        DESTINATION ${package_dir})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pkgconfig_to_include)
foreach(package jitcast jitcast-mpi)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
