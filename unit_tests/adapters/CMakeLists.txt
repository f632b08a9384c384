# The adapters are tested on Kokkos's default backend: Kokkos Kernels is too slow to compile for each.
include(${PROJECT_SOURCE_DIR}/examples/square/SharedWithTests.cmake)
set(harness ../support/Observe.cpp ../support/main.cpp)

if(TARGET Bellows::kokkoskernels)
  bellows_add_test_executable(bellows_test_kokkoskernels DefaultExecutionSpace
                              TestKokkosKernels.cpp spmv_and_coloring.cpp ${harness})
  target_link_libraries(bellows_test_kokkoskernels PRIVATE bellows_spgemm)
  add_test(NAME adapters.KokkosKernels COMMAND bellows_test_kokkoskernels)
endif()

if(TARGET Bellows::mpi)
  bellows_add_test_executable(bellows_test_exchange DefaultExecutionSpace TestExchange.cpp ${harness})
  target_link_libraries(bellows_test_exchange PRIVATE Bellows::mpi)
  foreach(ranks 1 2 3)
    bellows_mpi_command(command ${ranks} bellows_test_exchange)
    add_test(NAME adapters.Exchange.${ranks}_ranks COMMAND ${command} --gtest_brief=1)
    bellows_mark_mpi_tests(${ranks} adapters.Exchange.${ranks}_ranks)
  endforeach()
endif()

if(TARGET Bellows::kokkoskernels AND TARGET Bellows::mpi)
  add_library(bellows_adapters_misuse OBJECT EXCLUDE_FROM_ALL Misuse.cpp)
  target_link_libraries(bellows_adapters_misuse PRIVATE Bellows::kokkoskernels Bellows::mpi)
  target_compile_options(bellows_adapters_misuse PRIVATE
                         $<TARGET_PROPERTY:bellows_misuse,COMPILE_OPTIONS>)
  add_test(NAME adapters.CompileErrors
           COMMAND ${CMAKE_COMMAND} -DBUILD_DIR=${CMAKE_BINARY_DIR} -DTARGET=bellows_adapters_misuse
                   -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/Misuse.cpp
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/../compile_errors/CheckMessages.cmake)
  set_tests_properties(adapters.CompileErrors PROPERTIES LABELS compile RUN_SERIAL ON)
endif()
