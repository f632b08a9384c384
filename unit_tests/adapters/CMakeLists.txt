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
