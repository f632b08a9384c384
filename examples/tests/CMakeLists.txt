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

# The same, and what it prints has to match `pattern`.
function(bellows_add_example_output program case pattern)
  bellows_add_example_run(${program} ${case} ${ARGN})
  set_tests_properties(${program}.${case} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}")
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
bellows_add_example_run(bellows_particles no_steps --size 1 --steps 0)
bellows_add_example_output(bellows_particles dies_out "particles: 0\n" --size 101 --steps 203)
bellows_add_example_run(bellows_nearest small --size 503)
bellows_add_example_run(bellows_nearest all_others --size 300 --neighbors 299)
bellows_add_example_run(bellows_contour small --size 203)
bellows_add_example_run(bellows_neighbors random --random 3001)
bellows_add_example_run(bellows_neighbors random_padded --random 3001 --layout padded)

# Their own kernels add more than the overflow holds, so these pass only by what they reserve.
bellows_add_example_run(bellows_tutorial_01_upsert fixed_overflow --size 1000003)
bellows_add_example_run(bellows_tutorial_02_compaction fixed_overflow --size 2003)
bellows_add_example_run(bellows_particles fixed_overflow --size 400009 --steps 3)
set_tests_properties(
  bellows_tutorial_01_upsert.fixed_overflow bellows_tutorial_02_compaction.fixed_overflow
  bellows_particles.fixed_overflow PROPERTIES ENVIRONMENT BELLOWS_OVERFLOW_MIB=1)

bellows_add_example_output(bellows_puzzle eight
                           "states: 181440\nmoves: 31\nchecked_against: a serial search\n")
bellows_add_example_output(bellows_puzzle tiny "states: 12\nmoves: 6\n" --rows 2 --columns 2)
bellows_add_example_output(bellows_puzzle one_cell "states: 1\nmoves: 0\n" --rows 1 --columns 1)
bellows_add_example_output(bellows_puzzle one_row "states: 16\nmoves: 15\n" --rows 1 --columns 16)
bellows_add_example_output(bellows_puzzle no_moves "states: 1\nmoves: 0\n" --moves 0)
bellows_add_example_output(bellows_puzzle whole_key "states: 3754\nmoves: 10\n"
                           --rows 4 --columns 4 --moves 10)
bellows_add_example_output(bellows_puzzle known_figures "states: 1814400\nmoves: 55\n.*known figures"
                           --rows 5 --columns 2)
bellows_add_example_output(bellows_puzzle beyond_the_key "18 cells, but a key of 64 bits holds 16"
                           --rows 3 --columns 6)
bellows_add_example_output(bellows_puzzle too_many_states "give --moves M" --rows 4 --columns 4)
bellows_add_example_output(bellows_puzzle no_rows "--rows: .* not in range" --rows 0)

# The tallies are the same on every backend.
bellows_add_example_output(bellows_transport small
                           "collisions: 22884\nsecondaries: 8310\nescaped: 15\n" --size 2003)
bellows_add_example_output(bellows_transport empty "collisions: 0\n.*generations: 0\n" --size 0)
bellows_add_example_output(bellows_transport only_captures "collisions: 1009\n.*generations: 1\n"
                           --size 1009 --thickness 1000 --captures 100 --fissions 0)
bellows_add_example_run(bellows_transport nearly_critical --size 101 --thickness 1000 --fissions 19)
bellows_add_example_run(bellows_transport thin --size 100003 --thickness 1 --seed 7)
bellows_add_example_output(bellows_transport critical "might never end" --fissions 20)
bellows_add_example_output(bellows_transport too_many_reactions "add up to 110 of 100"
                           --captures 90 --fissions 20)
bellows_add_example_output(bellows_transport no_slab "--thickness: .* not in range" --thickness 0)

bellows_add_table_tests(bellows_bfs bfs $<TARGET_FILE:bellows_bfs>)
bellows_add_table_tests(bellows_neighbors neighbors $<TARGET_FILE:bellows_neighbors>)
bellows_add_table_tests(bellows_neighbors.padded neighbors $<TARGET_FILE:bellows_neighbors>
                        --layout=padded)

bellows_add_python_test(bellows_neighbors.boxes ${CMAKE_CURRENT_SOURCE_DIR}/check_boxes.py
                        $<TARGET_FILE:bellows_neighbors>)

set(ring ${CMAKE_CURRENT_SOURCE_DIR}/data/matrices/ring.mtx)
set(island ${CMAKE_CURRENT_SOURCE_DIR}/data/matrices/path_and_island.mtx)
bellows_add_example_output(bellows_bfs source "reached: 2\nlevels: 2\n" ${island} --source 4)
bellows_add_example_output(bellows_bfs no_such_vertex "line 2: no such vertex" ${ring} --source 7)

# A worklist whose lists can grow only between two kernels.
bellows_add_example_run(bellows_bfs fixed_overflow ${ring})
bellows_add_example_run(bellows_puzzle fixed_overflow)
bellows_add_example_run(bellows_transport fixed_overflow --size 200003 --thickness 4)
set_tests_properties(bellows_bfs.fixed_overflow bellows_puzzle.fixed_overflow
                     bellows_transport.fixed_overflow PROPERTIES ENVIRONMENT BELLOWS_OVERFLOW_MIB=1)

bellows_add_python_test(manual ${PROJECT_SOURCE_DIR}/scripts/check-manual)
