# How Bellows's own tests, examples and benchmarks are compiled. None of it reaches applications.

function(bellows_enable_warnings target)
  set(warnings -Wall -Wextra -Wshadow)
  set(as_errors -Werror)
  # CMake sees the host compiler behind nvcc_wrapper and Kokkos's launch compiler; Kokkos knows.
  if(Kokkos_CXX_COMPILER_ID STREQUAL "NVIDIA")
    # The launch compiler sends only the targets that link Kokkos to nvcc.
    set(links_kokkos $<IN_LIST:KOKKOS_DEPENDENCE,$<TARGET_PROPERTY:COMPILE_DEFINITIONS>>)
    list(APPEND as_errors $<${links_kokkos}:--Werror=all-warnings>)
  elseif(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
    list(APPEND warnings -Wpedantic) # The host code that nvcc generates does not pass this.
  else()
    return()
  endif()
  target_compile_options(${target} PRIVATE ${warnings})
  if(Bellows_ENABLE_WERROR)
    target_compile_options(${target} PRIVATE ${as_errors})
  endif()
endfunction()

# bellows_add_executable(name sources...)
function(bellows_add_executable name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Bellows::bellows)
  bellows_enable_warnings(${name})
endfunction()

# The target bellows_demo builds the tutorials, and nothing else, and runs them in order. Each adds
# its rows to a table, which is shown at the end.
function(bellows_add_demo)
  get_property(targets DIRECTORY examples PROPERTY BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^bellows_tutorial_")
  list(SORT targets)
  set(table ${PROJECT_BINARY_DIR}/demo.txt)
  set(commands)
  foreach(target IN LISTS targets)
    list(APPEND commands COMMAND ${target} ${table})
  endforeach()
  add_custom_target(
    bellows_demo
    COMMAND ${CMAKE_COMMAND} -E rm -f ${table}
    ${commands}
    COMMAND ${CMAKE_COMMAND} -E cat ${table}
    COMMENT "Running the tutorials"
    USES_TERMINAL VERBATIM)
endfunction()
