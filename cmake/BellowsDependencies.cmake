# Finds what Bellows depends on. This file is installed, so that Bellows's own build and
# find_package(Bellows) accept and reject the same packages.
#
# Each bellows_find_<name> sets bellows_<name>_problem to a sentence, or to "" and then
# bellows_<name>_target to the target to link. They are macros because the packages that they load
# define variables which the caller needs.

macro(bellows_find_kokkos)
  if(NOT TARGET Kokkos::kokkos)
    find_package(Kokkos CONFIG)
  endif()
  find_package(Threads REQUIRED) # for the thread that maps a GPU's memory
  set(bellows_kokkos_target Kokkos::kokkos Threads::Threads)
  bellows_check_kokkos(bellows_kokkos_problem)
  if(NOT bellows_kokkos_problem)
    bellows_repair_kokkos_includes()
  endif()
endmacro()

macro(bellows_find_kokkoskernels)
  if(NOT TARGET Kokkos::kokkoskernels AND NOT TARGET trilinos_kokkoskernels)
    find_package(KokkosKernels CONFIG QUIET HINTS "${Kokkos_DIR}/.." "${Kokkos_DIR}/../../..")
  endif()
  if(TARGET Kokkos::kokkoskernels)
    set(bellows_kokkoskernels_target Kokkos::kokkoskernels)
  else()
    set(bellows_kokkoskernels_target trilinos_kokkoskernels)
  endif()
  bellows_check_kokkoskernels(${bellows_kokkoskernels_target} bellows_kokkoskernels_problem)
  if(bellows_kokkoskernels_problem)
    unset(KokkosKernels_DIR CACHE) # Otherwise a KokkosKernels_ROOT given later would be ignored.
  endif()
endmacro()

macro(bellows_find_mpi)
  # FindMPI defines its target even when it fails, so the target alone proves nothing.
  if(NOT MPI_CXX_FOUND OR NOT TARGET MPI::MPI_CXX)
    find_package(MPI QUIET COMPONENTS CXX)
  endif()
  set(bellows_mpi_target MPI::MPI_CXX)
  if(MPI_CXX_FOUND)
    set(bellows_mpi_problem "")
  else()
    set(bellows_mpi_problem "MPI was not found. Put mpicxx on PATH or set MPI_HOME.")
  endif()
endmacro()

function(bellows_check_kokkos problem)
  if(NOT TARGET Kokkos::kokkos)
    set(${problem} "Kokkos was not found. Set Kokkos_ROOT to its installation prefix." PARENT_SCOPE)
  elseif(Kokkos_VERSION AND Kokkos_VERSION VERSION_LESS 4.2
         AND NOT (Kokkos_VERSION VERSION_GREATER_EQUAL 3.4 AND Kokkos_DEVICES STREQUAL "SERIAL"))
    set(${problem}
        "Bellows needs Kokkos 4.2 or later, or 3.4 or later with Serial as its only backend. \
${Kokkos_DIR} holds ${Kokkos_VERSION} with ${Kokkos_DEVICES}."
        PARENT_SCOPE)
  else()
    set(${problem} "" PARENT_SCOPE)
  endif()
endfunction()

# Debian's Kokkos 3.4 gives its target an include folder that does not exist.
function(bellows_repair_kokkos_includes)
  get_target_property(imported Kokkos::kokkos IMPORTED)
  get_target_property(includes Kokkos::kokkos INTERFACE_INCLUDE_DIRECTORIES)
  if(imported AND Kokkos_INCLUDE_DIRS AND NOT EXISTS "${includes}/Kokkos_Core.hpp")
    # The right folder is given as Kokkos_DIR/../.., and CMake may have come through the link /lib.
    file(REAL_PATH "${Kokkos_DIR}" package_dir)
    string(REPLACE "${Kokkos_DIR}" "${package_dir}" includes "${Kokkos_INCLUDE_DIRS}")
    cmake_path(NORMAL_PATH includes)
    set_property(TARGET Kokkos::kokkos PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${includes})
  endif()
endfunction()

function(bellows_check_kokkoskernels target problem)
  if(NOT TARGET ${target})
    set(${problem} "Kokkos Kernels was not found. Set KokkosKernels_ROOT." PARENT_SCOPE)
    return()
  endif()
  bellows_kokkoskernels_matches(${target} matches)
  if(matches)
    set(${problem} "" PARENT_SCOPE)
  else()
    set(${problem}
        "The Kokkos Kernels in ${KokkosKernels_DIR} was built for another Kokkos. \
Set KokkosKernels_ROOT to one that matches."
        PARENT_SCOPE)
  endif()
endfunction()

function(bellows_kokkoskernels_matches target result)
  set(matches TRUE)
  get_target_property(imported ${target} IMPORTED)
  if(target STREQUAL "trilinos_kokkoskernels")
    get_target_property(kokkos_libraries Kokkos::kokkos INTERFACE_LINK_LIBRARIES)
    if(NOT "trilinos_kokkoscore" IN_LIST kokkos_libraries)
      set(matches FALSE)
    endif()
  elseif(imported AND EXISTS "${KokkosKernels_DIR}/KokkosKernelsConfig.cmake")
    # Its package records where its Kokkos was. If that is gone, nothing can be told.
    file(READ "${KokkosKernels_DIR}/KokkosKernelsConfig.cmake" package)
    string(REGEX MATCH "\\(Kokkos HINTS \"?([^\")]+)" hint "${package}")
    set(settings KokkosConfigCommon.cmake) # The same in a copy, and different in another build.
    if(hint AND EXISTS "${CMAKE_MATCH_1}/${settings}")
      file(READ "${CMAKE_MATCH_1}/${settings}" built_for)
      set(in_use "")
      if(EXISTS "${Kokkos_DIR}/${settings}")
        file(READ "${Kokkos_DIR}/${settings}" in_use)
      endif()
      string(COMPARE EQUAL "${built_for}" "${in_use}" matches)
    endif()
  endif()
  set(${result} ${matches} PARENT_SCOPE)
endfunction()

# Defines Bellows::<name>: Bellows::bellows and the dependency that bellows_find_<name> found.
function(bellows_add_adapter name)
  add_library(Bellows::${name} INTERFACE IMPORTED ${ARGN})
  target_link_libraries(Bellows::${name} INTERFACE Bellows::bellows ${bellows_${name}_target})
endfunction()
