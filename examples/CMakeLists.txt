set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

find_package(CLI11 2.1 REQUIRED)

add_library(
  bellows_example_support STATIC
  support/Atoms.cpp
  support/Box.cpp
  support/CommandLine.cpp
  support/ExtendedXyz.cpp
  support/Gro.cpp
  support/LineReader.cpp
  support/MatrixMarket.cpp
  support/Text.cpp)
target_include_directories(bellows_example_support PUBLIC support)
target_compile_features(bellows_example_support PUBLIC cxx_std_17)
target_link_libraries(bellows_example_support PRIVATE CLI11::CLI11)
bellows_enable_warnings(bellows_example_support)
# Nothing here uses Kokkos, so nothing needs nvcc. Kokkos's launch compiler sees that by itself.
if(CMAKE_CXX_COMPILER MATCHES "nvcc_wrapper$")
  target_compile_options(bellows_example_support PRIVATE --host-only)
endif()

function(bellows_add_example name)
  bellows_add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE bellows_example_support)
endfunction()

foreach(name 01_upsert 02_compaction 03_team_scratch 04_sums 05_thread_arrays)
  bellows_add_example(bellows_tutorial_${name} tutorial/${name}.cpp)
endforeach()
foreach(name bfs neighbors particles nearest contour puzzle transport)
  bellows_add_example(bellows_${name} applications/${name}.cpp)
endforeach()
bellows_add_example(
  bellows_first_look
  first_look/containers.cpp
  first_look/emitting.cpp
  first_look/growing_arrays.cpp
  first_look/kernel_tools.cpp
  first_look/main.cpp
  first_look/selection.cpp)

include(tests/TableTests.cmake)
if(Bellows_ENABLE_TESTS)
  add_subdirectory(tests)
endif()

add_subdirectory(square)
