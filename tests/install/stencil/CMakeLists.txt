# An outside project that enables only LANGUAGES. It takes jitcast from the git repository at URL, or else from an install.
cmake_minimum_required(VERSION 3.20)
project(stencil ${LANGUAGES})

if(URL)
  include(FetchContent)
  FetchContent_Declare(jitcast GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(jitcast)
else()
  find_package(jitcast 0.1 REQUIRED COMPONENTS mpi)
endif()

add_executable(shared ${SOURCE})
target_link_libraries(shared PRIVATE ${LIBRARY})
add_executable(static ${SOURCE})
target_link_libraries(static PRIVATE ${LIBRARY}_static)
install(TARGETS static)
