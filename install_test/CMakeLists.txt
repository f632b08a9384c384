# An outside application. It takes Bellows from an installation, or from BELLOWS_SOURCE_DIR, or from
# BELLOWS_GIT_URL.
cmake_minimum_required(VERSION 3.22)
project(BellowsInstallTest LANGUAGES CXX)

option(WITH_KOKKOSKERNELS "Also use the Kokkos Kernels adapter" OFF)
option(WITH_MPI "Also use the MPI adapter" OFF)

set(CMAKE_CXX_EXTENSIONS OFF)

set(adapters)
if(WITH_KOKKOSKERNELS)
  list(APPEND adapters kokkoskernels)
endif()
if(WITH_MPI)
  list(APPEND adapters mpi)
endif()

set(Bellows_ENABLE_KOKKOSKERNELS ${WITH_KOKKOSKERNELS})
set(Bellows_ENABLE_MPI ${WITH_MPI})
if(BELLOWS_SOURCE_DIR)
  find_package(Kokkos REQUIRED) # Bellows uses its parent's Kokkos.
  add_subdirectory(${BELLOWS_SOURCE_DIR} bellows)
elseif(BELLOWS_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Bellows GIT_REPOSITORY ${BELLOWS_GIT_URL} GIT_TAG ${BELLOWS_GIT_TAG})
  FetchContent_MakeAvailable(Bellows) # The parent has no Kokkos, so Bellows finds one.
else()
  # A program that was written for the first release has to find each later one.
  find_package(Bellows 0.1 REQUIRED COMPONENTS ${adapters})
endif()

enable_testing()
foreach(part bellows ${adapters})
  add_executable(use_${part} use_${part}.cpp)
  target_link_libraries(use_${part} PRIVATE Bellows::${part})
  add_test(NAME use_${part} COMMAND use_${part})
endforeach()

if(WITH_MPI)
  # One process, with no daemon and no network, so that Open MPI starts in a container too.
  set_property(TEST use_mpi PROPERTY ENVIRONMENT OMPI_MCA_ess_singleton_isolated=1
                                                 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self)
endif()
