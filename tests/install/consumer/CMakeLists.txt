cmake_minimum_required(VERSION 3.20)
project(consumer CXX)

find_package(jitcast 0.1 REQUIRED)

add_executable(alone alone.cpp)
target_link_libraries(alone PRIVATE jitcast::jitcast)

# The check writes this fragment's header, and edits it between builds.
add_executable(embedded embedded.cpp)
target_link_libraries(embedded PRIVATE jitcast::jitcast)
jitcast_add_fragment(embedded NAME answer SOURCE answer.cu ARCH sm_80 DEFINES "OFFSET=1 + 1"
                     INCLUDE_DIRS "${CMAKE_CURRENT_BINARY_DIR}/my headers" OPTIONS --ftz=true)
