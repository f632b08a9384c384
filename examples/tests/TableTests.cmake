find_package(Python3 3.10 COMPONENTS Interpreter)

# bellows_add_python_test(<name> <script> <argument>...)
# Without Python, ctest lists the test as not run.
function(bellows_add_python_test name)
  if(Python3_Interpreter_FOUND)
    add_test(NAME ${name} COMMAND Python3::Interpreter -B ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS examples)
  else()
    add_test(NAME ${name} COMMAND python3 ${ARGN})
    set_tests_properties(${name} PROPERTIES DISABLED ON LABELS examples)
  endif()
endfunction()

# bellows_add_table_tests(<name> <bfs|square|neighbors> <command>...)
# Adds <name>.small, on the tables in data/, and <name>.real, on those in Bellows_DATA_DIR.
function(bellows_add_table_tests name)
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  bellows_add_python_test(${name}.small ${here}/check_table.py --data=${here}/data ${ARGN})
  bellows_add_python_test(${name}.real ${here}/check_table.py --data=${Bellows_DATA_DIR} ${ARGN})
endfunction()
