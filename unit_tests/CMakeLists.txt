find_package(GTest 1.12 REQUIRED)
find_package(Threads REQUIRED)

set(Bellows_TEST_BACKENDS "" CACHE STRING
    "Backends to test, such as \"Cuda;Serial\". Empty means every one that Kokkos has.")
set(Bellows_TEST_EMULATED_LANES "" CACHE STRING
    "Also test on an emulated GPU with each of these warp sizes: 32, 64, or 1 for an unknown one.")
set(Bellows_TEST_BATCH_SIZE 1 CACHE STRING
    "How many files of the unit tests to compile as one. More take less time, and more memory.")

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
# The names in these files would clash in a unity build. The others have a namespace each.
set_source_files_properties(
  TestAssemble.cpp support/Support.cpp support/Observe.cpp support/main.cpp
  support/emulator/Spaces.cpp support/emulator/TeamPolicy.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The program bellows_test_<prefix>, and a test for each component. Further arguments go to it.
function(bellows_add_unit_tests prefix backend)
  set(program bellows_test_${prefix})
  bellows_add_test_executable(${program} ${backend} ${sources})
  if(Bellows_TEST_BATCH_SIZE GREATER 1)
    set_target_properties(${program} PROPERTIES UNITY_BUILD ON
                                                UNITY_BUILD_BATCH_SIZE ${Bellows_TEST_BATCH_SIZE})
  endif()
  # These take a third of the time of most files. A GPU's compiler makes two passes, and cannot.
  if(NOT Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
    target_precompile_headers(${program} PRIVATE <gtest/gtest.h> <Kokkos_Core.hpp> <random>)
  endif()
  foreach(component IN LISTS components)
    add_test(NAME ${prefix}.${component} COMMAND ${program} --gtest_filter=${component}* ${ARGN})
  endforeach()
  set(emitting "Drain*:Emit*:Growing*:InOrder*:Insert*:Outputs*:Padded*:Ragged*:Ranges*:ToRows*")
  if(NOT backend STREQUAL "EmulatedGpu")
    set(emitting *)
  endif()
  add_test(NAME ${prefix}.FixedOverflow
           COMMAND ${program} --gtest_filter=${emitting} --quick --seed=3 ${ARGN})
  set_tests_properties(${prefix}.FixedOverflow PROPERTIES ENVIRONMENT BELLOWS_OVERFLOW_MIB=16)
  set_tests_properties(${prefix}.Scale PROPERTIES SKIP_REGULAR_EXPRESSION "needs --large")
endfunction()

bellows_backends_to_test(bellows_test_backends)
foreach(backend IN LISTS bellows_test_backends)
  string(TOLOWER ${backend} prefix)
  bellows_add_unit_tests(${prefix} ${backend})
  add_test(NAME ${prefix}.AllScratchSpilled
           COMMAND bellows_test_${prefix} --on-chip-bytes=0 --quick --seed=4)
endforeach()

# A kernel's wait for memory must end whatever else the process and the card are doing.
if(Cuda IN_LIST bellows_test_backends)
  set(growth $<TARGET_FILE:bellows_test_cuda> --gtest_filter=Overflow*)
  add_test(NAME cuda.Overflow.LaunchBlocking COMMAND env CUDA_LAUNCH_BLOCKING=1 ${growth})
  add_test(NAME cuda.Overflow.OneCore COMMAND taskset -c 0 ${growth})
  add_test(NAME cuda.Overflow.TwoProcesses COMMAND sh -c "\"$@\" & \"$@\" && wait $!" sh ${growth})
endif()

# Each program has a seed of its own, and so another sample of the cases.
set(seed 0)
foreach(lanes IN LISTS Bellows_TEST_EMULATED_LANES)
  if(NOT lanes MATCHES "^(1|32|64)$")
    message(FATAL_ERROR "Bellows_TEST_EMULATED_LANES names ${lanes}, but may name 1, 32 and 64")
  endif()
  if(Kokkos_VERSION VERSION_LESS 5 OR Kokkos_DEVICES MATCHES "CUDA|HIP|SYCL")
    message(FATAL_ERROR "The emulated GPU needs Kokkos 5 with host backends only, but this is "
                        "${Kokkos_VERSION} with: ${Kokkos_DEVICES}")
  endif()
  find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
  math(EXPR seed "${seed} + 1")
  bellows_add_unit_tests(emulated${lanes} EmulatedGpu --quick --seed=${seed})
  set(program bellows_test_emulated${lanes})
  target_sources(${program} PRIVATE support/emulator/Spaces.cpp support/emulator/TeamPolicy.cpp
                                    support/emulator/Scheduler.cpp)
  target_compile_definitions(${program} PRIVATE BELLOWS_EMULATED_LANES=${lanes}
                                                BELLOWS_IMPL_TARGET_HEADER="emulator/Target.hpp"
                             BELLOWS_IMPL_ADDRESS_RANGE_HEADER="emulator/AddressRange.hpp")
  # The scheduler tells where a lane is from its chain of calls.
  target_compile_options(${program} PRIVATE -fno-omit-frame-pointer)
  target_link_libraries(${program} PRIVATE Boost::context)
endforeach()
# Most of an emulated run is spent here, so it is optimised even if the tests are not.
set_source_files_properties(support/emulator/Scheduler.cpp
                            PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

add_subdirectory(compile_errors)
add_subdirectory(adapters)
