cmake_minimum_required(VERSION 3.25)
project(jitcast VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Compile each CUDA kernel once per MPI job, and keep it for the next")

include(CMakeDependentOption)
option(JITCAST_MPI "Build jitcast::mpi, and let `jitcast warm` use MPI" ON)
cmake_dependent_option(JITCAST_TESTS "Build the tests, the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL}
                       JITCAST_MPI OFF)
option(JITCAST_WERROR "Treat compiler warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${JITCAST_WERROR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # It fires inside std::string.
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/jitcast-fragment.cmake)
add_subdirectory(src)
add_subdirectory(apps)
include(cmake/install.cmake)

if(JITCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
