set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(
  bellows_example_support STATIC
  support/Atoms.cpp
  support/CommandLine.cpp
  support/ExtendedXyz.cpp
  support/Gro.cpp
  support/LineReader.cpp
  support/MatrixMarket.cpp
  support/Text.cpp)
target_include_directories(bellows_example_support PUBLIC support)
target_compile_features(bellows_example_support PUBLIC cxx_std_17)

function(bellows_add_example name)
  bellows_add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE bellows_example_support)
endfunction()

include(tests/TableTests.cmake)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/square/CMakeLists.txt)
  add_subdirectory(square)
endif()
