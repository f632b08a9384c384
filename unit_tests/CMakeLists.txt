find_package(GTest 1.12 REQUIRED)
find_package(Threads REQUIRED)

set(Bellows_TEST_BACKENDS "" CACHE STRING
    "Backends to test, such as \"Cuda;Serial\". Empty means every one that Kokkos has.")

# Sets `result` to the class names of the backends to test.
function(bellows_backends_to_test result)
  set(enabled "")
  foreach(backend IN ITEMS Cuda HIP SYCL OpenMP Threads Serial)
    string(TOUPPER ${backend} device)
    if(device IN_LIST Kokkos_DEVICES)
      list(APPEND enabled ${backend})
    endif()
  endforeach()
  foreach(backend IN LISTS Bellows_TEST_BACKENDS)
    if(NOT backend IN_LIST enabled)
      message(FATAL_ERROR "Bellows_TEST_BACKENDS names ${backend}, but this Kokkos has: ${enabled}")
    endif()
  endforeach()
  if(Bellows_TEST_BACKENDS)
    set(enabled ${Bellows_TEST_BACKENDS})
  endif()
  set(${result} ${enabled} PARENT_SCOPE)
endfunction()

# A program of tests on one backend. List support/main.cpp among the sources, or bring a main.
function(bellows_add_test_executable name backend)
  set(support ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support)
  bellows_add_executable(${name} ${ARGN} ${support}/Support.cpp)
  target_include_directories(${name} PRIVATE ${support})
  target_compile_definitions(${name} PRIVATE BELLOWS_TEST_BACKEND=${backend})
  target_link_libraries(${name} PRIVATE GTest::gtest Threads::Threads)
endfunction()

# Test<component>.cpp holds the suites whose names start with <component>.
file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS Test*.cpp)
list(TRANSFORM sources REPLACE "^Test(.+)\\.cpp$" "\\1" OUTPUT_VARIABLE components)
# The slowest to compile go first.
list(PREPEND sources support/LaunchMap.cpp support/LaunchVector.cpp support/LaunchRagged.cpp)
list(APPEND sources support/Observe.cpp support/main.cpp)

bellows_backends_to_test(bellows_test_backends)
foreach(backend IN LISTS bellows_test_backends)
  string(TOLOWER ${backend} prefix)
  set(program bellows_test_${prefix})
  bellows_add_test_executable(${program} ${backend} ${sources})
  foreach(component IN LISTS components)
    add_test(NAME ${prefix}.${component} COMMAND ${program} --gtest_filter=${component}*)
  endforeach()
  set_tests_properties(${prefix}.Scale PROPERTIES SKIP_REGULAR_EXPRESSION "needs --large")
  add_test(NAME ${prefix}.AllScratchSpilled COMMAND ${program} --on-chip-bytes=0 --quick)
endforeach()

add_subdirectory(compile_errors)
add_subdirectory(adapters)
