# Defines Bellows::bellows, and the adapters that are wanted and can be had.

bellows_find_kokkos()
if(bellows_kokkos_problem)
  message(FATAL_ERROR "${bellows_kokkos_problem}")
endif()
if(PROJECT_IS_TOP_LEVEL)
  message(STATUS "Bellows: using Kokkos ${Kokkos_VERSION} from ${Kokkos_DIR}")
endif()

add_library(bellows INTERFACE)
add_library(Bellows::bellows ALIAS bellows)
target_compile_features(bellows INTERFACE cxx_std_17)
target_include_directories(bellows INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core>"
                                             "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/algorithms>")
# The installed package links the application's Kokkos, which need not be the one found here.
target_link_libraries(bellows INTERFACE "$<BUILD_INTERFACE:${bellows_kokkos_target}>")

foreach(adapter kokkoskernels mpi)
  string(TOUPPER ${adapter} suffix)
  set(option Bellows_ENABLE_${suffix})
  string(TOUPPER "${${option}}" wanted)
  if(NOT wanted)
    continue()
  elseif(NOT wanted MATCHES "^(AUTO|ON|YES|TRUE|Y|1)$")
    message(FATAL_ERROR "${option} must be ON, OFF or AUTO, not ${${option}}")
  endif()

  cmake_language(CALL bellows_find_${adapter})
  if(NOT bellows_${adapter}_problem)
    bellows_add_adapter(${adapter} GLOBAL)
    message(STATUS "Bellows: with Bellows::${adapter}")
  elseif(wanted STREQUAL "AUTO")
    message(STATUS "Bellows: going on without Bellows::${adapter}. ${bellows_${adapter}_problem}")
  else()
    message(FATAL_ERROR "${option} is on, but: ${bellows_${adapter}_problem}")
  endif()
endforeach()
