# The test headers_compile_alone: each public header as the only include of a source file.

function(bellows_check_headers name library)
  set(sources)
  foreach(header IN LISTS ARGN)
    cmake_path(GET header STEM stem)
    set(source ${PROJECT_BINARY_DIR}/header_check/${stem}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "#include <${stem}.hpp>\n")
    list(APPEND sources ${source})
  endforeach()
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE ${library})
  bellows_enable_warnings(${name})
  add_dependencies(bellows_header_check ${name})
endfunction()

function(bellows_add_header_check)
  add_custom_target(bellows_header_check)

  # Headers in core/ must not need algorithms/, so they do not see it.
  file(GLOB core CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/*.hpp)
  bellows_check_headers(bellows_header_check_core Kokkos::kokkos ${core})
  target_include_directories(bellows_header_check_core PRIVATE ${PROJECT_SOURCE_DIR}/core)
  target_compile_features(bellows_header_check_core PRIVATE cxx_std_17)

  file(GLOB algorithms CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/algorithms/*.hpp)
  foreach(adapter KokkosKernels MPI)
    string(TOLOWER ${adapter} name)
    list(FILTER algorithms EXCLUDE REGEX "/Bellows_${adapter}\\.hpp$")
    if(TARGET Bellows::${name})
      bellows_check_headers(bellows_header_check_${name} Bellows::${name} Bellows_${adapter}.hpp)
    endif()
  endforeach()
  bellows_check_headers(bellows_header_check_algorithms Bellows::bellows ${algorithms})

  add_test(NAME headers_compile_alone
           COMMAND ${CMAKE_COMMAND} --build ${CMAKE_BINARY_DIR} --config $<CONFIG>
                   --target bellows_header_check)
  set_tests_properties(headers_compile_alone PROPERTIES LABELS compile RUN_SERIAL ON)
endfunction()

bellows_add_header_check()
