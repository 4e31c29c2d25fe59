cmake_minimum_required(VERSION 3.20)
project(consumer CXX)

find_package(jitcast 0.1 REQUIRED COMPONENTS mpi)

add_executable(alone alone.cpp)
target_link_libraries(alone PRIVATE jitcast::jitcast)
add_executable(together together.cpp)
target_link_libraries(together PRIVATE jitcast::mpi)
