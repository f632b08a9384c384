add_library(bellows_misuse OBJECT EXCLUDE_FROM_ALL Misuse.cpp)
target_link_libraries(bellows_misuse PRIVATE Bellows::bellows)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang|IntelLLVM")
  target_compile_options(bellows_misuse PRIVATE -ferror-limit=0)
endif()

add_test(NAME CompileErrors
         COMMAND ${CMAKE_COMMAND} -DBUILD_DIR=${CMAKE_BINARY_DIR} -DTARGET=bellows_misuse
                 -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/Misuse.cpp -DKOKKOS_VERSION=${Kokkos_VERSION}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckMessages.cmake)
set_tests_properties(CompileErrors PROPERTIES LABELS compile RUN_SERIAL ON)
