# Builds TARGET in BUILD_DIR, and checks that this fails with every message that SOURCE expects.
execute_process(COMMAND ${CMAKE_COMMAND} --build ${BUILD_DIR} --target ${TARGET}
                OUTPUT_VARIABLE output ERROR_VARIABLE output RESULT_VARIABLE result)
if(result EQUAL 0)
  message(FATAL_ERROR "${SOURCE} compiled")
endif()

# Only failed assertions count, not the source lines that a compiler quotes.
string(REGEX MATCHALL "static.assert[a-z]* failed[^\n]*" failures "${output}")
string(REPLACE "\\'" "'" failures "${failures}")

file(STRINGS ${SOURCE} expectations REGEX "^ *// error")
set(missing "")
foreach(line IN LISTS expectations)
  string(REGEX MATCH "// error( before Kokkos ([0-9.]+))?: (.*)" ignored "${line}")
  if(CMAKE_MATCH_2 AND KOKKOS_VERSION VERSION_GREATER_EQUAL CMAKE_MATCH_2)
    continue()
  endif()
  string(FIND "${failures}" "${CMAKE_MATCH_3}" position)
  if(position EQUAL -1)
    string(APPEND missing "\n  ${CMAKE_MATCH_3}")
  endif()
endforeach()

if(missing)
  message("${output}")
  message(FATAL_ERROR "No assertion failed with:${missing}")
endif()
list(LENGTH expectations count)
message("Checked ${count} misuses")
