# find_package(Bellows [COMPONENTS kokkoskernels mpi]) defines Bellows::bellows, and
# Bellows::<component> for each component whose dependency the application can find.

if(CMAKE_VERSION VERSION_LESS 3.22)
  set(Bellows_FOUND FALSE)
  set(Bellows_NOT_FOUND_MESSAGE "Bellows needs CMake 3.22 or later.")
  return()
endif()
cmake_policy(VERSION 3.22) # find_package() confines this to the package.

include("${CMAKE_CURRENT_LIST_DIR}/BellowsDependencies.cmake")

bellows_find_kokkos()
if(bellows_kokkos_problem)
  set(Bellows_FOUND FALSE)
  set(Bellows_NOT_FOUND_MESSAGE "${bellows_kokkos_problem}")
  return()
endif()

if(NOT TARGET Bellows::bellows)
  include("${CMAKE_CURRENT_LIST_DIR}/BellowsTargets.cmake")
  target_link_libraries(Bellows::bellows INTERFACE ${bellows_kokkos_target})
endif()

foreach(bellows_component IN LISTS Bellows_FIND_COMPONENTS)
  if(NOT bellows_component MATCHES "^(kokkoskernels|mpi)$")
    set(bellows_${bellows_component}_problem "The components are kokkoskernels and mpi.")
  elseif(NOT TARGET Bellows::${bellows_component})
    cmake_language(CALL bellows_find_${bellows_component})
    if(NOT bellows_${bellows_component}_problem)
      bellows_add_adapter(${bellows_component})
    endif()
  endif()

  if(bellows_${bellows_component}_problem)
    set(Bellows_${bellows_component}_FOUND FALSE)
    if(Bellows_FIND_REQUIRED_${bellows_component})
      set(Bellows_FOUND FALSE)
      set(Bellows_NOT_FOUND_MESSAGE
          "Component ${bellows_component} is missing. ${bellows_${bellows_component}_problem}")
    endif()
  else()
    set(Bellows_${bellows_component}_FOUND TRUE)
  endif()
endforeach()
