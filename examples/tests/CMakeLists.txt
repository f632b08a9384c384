set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set_directory_properties(PROPERTIES LABELS examples)

find_package(GTest REQUIRED)
add_executable(bellows_test_example_support test_command_line.cpp test_readers.cpp)
target_link_libraries(bellows_test_example_support PRIVATE bellows_example_support GTest::gtest_main)
bellows_enable_warnings(bellows_test_example_support)
add_test(NAME example_support COMMAND bellows_test_example_support)

# Linking the fuzz target takes Clang's libFuzzer. Compiling it keeps it in step with the readers.
add_library(bellows_fuzz_readers OBJECT fuzz_readers.cpp)
target_link_libraries(bellows_fuzz_readers PRIVATE bellows_example_support)
bellows_enable_warnings(bellows_fuzz_readers)

# Every example checks its own result, so running it is the test.
function(bellows_add_example_run program case)
  add_test(NAME ${program}.${case} COMMAND ${program} ${ARGN})
endfunction()

foreach(name 01_upsert 02_compaction 03_team_scratch 04_sums 05_thread_arrays)
  bellows_add_example_run(bellows_tutorial_${name} empty --size 0)
endforeach()
bellows_add_example_run(bellows_tutorial_01_upsert small --size 50021)
bellows_add_example_run(bellows_tutorial_02_compaction small --size 301 --columns 517)
bellows_add_example_run(bellows_tutorial_03_team_scratch small --size 20011)
bellows_add_example_run(bellows_tutorial_03_team_scratch spilled --size 37 --taps 7001)
bellows_add_example_run(bellows_tutorial_04_sums small --size 100003)
bellows_add_example_run(bellows_tutorial_05_thread_arrays small --size 1009)
bellows_add_example_run(bellows_tutorial_05_thread_arrays spilled --size 11 --max-size 3001)
bellows_add_example_run(bellows_first_look small)
bellows_add_example_run(bellows_particles small --size 2003)
bellows_add_example_run(bellows_nearest small --size 503)
bellows_add_example_run(bellows_nearest all_others --size 300 --neighbors 299)
bellows_add_example_run(bellows_contour small --size 203)
bellows_add_example_run(bellows_neighbors random --random 3001)

bellows_add_table_tests(bellows_bfs bfs $<TARGET_FILE:bellows_bfs>)
bellows_add_table_tests(bellows_neighbors neighbors $<TARGET_FILE:bellows_neighbors>)

set(ring ${CMAKE_CURRENT_SOURCE_DIR}/data/matrices/ring.mtx)
set(island ${CMAKE_CURRENT_SOURCE_DIR}/data/matrices/path_and_island.mtx)
bellows_add_example_run(bellows_bfs source ${island} --source 4)
set_tests_properties(bellows_bfs.source PROPERTIES PASS_REGULAR_EXPRESSION "reached: 2\nlevels: 2\n")
bellows_add_example_run(bellows_bfs no_such_vertex ${ring} --source 7)
set_tests_properties(bellows_bfs.no_such_vertex PROPERTIES PASS_REGULAR_EXPRESSION
                                                           "line 2: no such vertex")

bellows_add_python_test(documentation_snippets ${PROJECT_SOURCE_DIR}/scripts/check-snippets)
