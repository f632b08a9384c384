cmake_minimum_required(VERSION 3.22)
project(
  Bellows
  VERSION 0.3.0
  DESCRIPTION "Kokkos containers and algorithms for data whose size is known only at run time"
  LANGUAGES CXX)

# A parent project chooses its own dependencies, so as a subproject Bellows looks for none unasked.
if(PROJECT_IS_TOP_LEVEL)
  set(adapter_default AUTO)
else()
  set(adapter_default OFF)
endif()

option(Bellows_ENABLE_TESTS "Build the tests" OFF)
option(Bellows_ENABLE_EXAMPLES "Build the tutorials and example applications" OFF)
option(Bellows_ENABLE_BENCHMARKS "Build the benchmarks" OFF)
option(Bellows_ENABLE_WERROR "Treat warnings in Bellows's own programs as errors" OFF)
option(Bellows_ENABLE_INSTALL "Generate the install rules" ON)
set(Bellows_ENABLE_KOKKOSKERNELS ${adapter_default}
    CACHE STRING "Provide Bellows::kokkoskernels: ON, OFF or AUTO")
set(Bellows_ENABLE_MPI ${adapter_default} CACHE STRING "Provide Bellows::mpi: ON, OFF or AUTO")
set(Bellows_DATA_DIR "" CACHE PATH "Folder of real matrices and particle files for the tests")

if(Bellows_DATA_DIR AND NOT IS_DIRECTORY "${Bellows_DATA_DIR}")
  message(FATAL_ERROR "Bellows_DATA_DIR is not a folder: ${Bellows_DATA_DIR}")
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  if(NOT DEFINED CMAKE_CXX_EXTENSIONS)
    set(CMAKE_CXX_EXTENSIONS OFF) # Kokkos does not support them.
  endif()
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out MPI's C++ bindings")
endif()

include(GNUInstallDirs)
include(cmake/BellowsDependencies.cmake)
include(cmake/BellowsLibrary.cmake)
include(cmake/BellowsPrograms.cmake)

if(Bellows_ENABLE_INSTALL)
  include(cmake/BellowsInstall.cmake)
endif()
if(Bellows_ENABLE_TESTS)
  enable_testing()
  include(cmake/BellowsHeaderCheck.cmake)
  add_subdirectory(unit_tests)
endif()
if(Bellows_ENABLE_EXAMPLES)
  add_subdirectory(examples)
  bellows_add_demo()
endif()
if(Bellows_ENABLE_BENCHMARKS)
  add_subdirectory(perf_tests)
  if(Bellows_ENABLE_INSTALL)
    set_property(TARGET bellows_benchmarks PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS bellows_benchmarks)
  endif()
endif()
