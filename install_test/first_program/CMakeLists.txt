cmake_minimum_required(VERSION 3.22)
project(FirstProgram LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF) # as Kokkos asks

find_package(Bellows 0.3 REQUIRED) # also finds Kokkos
add_executable(move move.cpp)
target_link_libraries(move PRIVATE Bellows::bellows)
