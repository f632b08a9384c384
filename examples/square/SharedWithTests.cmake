# What these examples share with the adapters' tests. Either may be built without the other.
include_guard(GLOBAL)

if(TARGET Bellows::kokkoskernels)
  add_library(bellows_spgemm STATIC ${CMAKE_CURRENT_LIST_DIR}/spgemm.cpp)
  target_include_directories(bellows_spgemm PUBLIC ${CMAKE_CURRENT_LIST_DIR})
  target_link_libraries(bellows_spgemm PUBLIC Bellows::kokkoskernels)
  bellows_enable_warnings(bellows_spgemm)
endif()

# Sets `result` to the command that runs the program `target` on `ranks` ranks.
function(bellows_mpi_command result ranks target)
  set(${result} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                $<TARGET_FILE:${target}> ${MPIEXEC_POSTFLAGS} PARENT_SCOPE)
endfunction()

# bellows_mark_mpi_tests(<ranks> <test>...)
# Lets the tests run in a container: as root, and with more ranks than cores. Open MPI 4 and 5 name
# these settings differently, and other MPIs ignore them.
function(bellows_mark_mpi_tests ranks)
  set_tests_properties(${ARGN} PROPERTIES PROCESSORS ${ranks} TIMEOUT 600)
  set_property(TEST ${ARGN} APPEND PROPERTY LABELS mpi)
  set_property(
    TEST ${ARGN} APPEND
    PROPERTY ENVIRONMENT
             OMPI_ALLOW_RUN_AS_ROOT=1
             OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
             OMPI_MCA_rmaps_base_oversubscribe=1
             PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
             OMPI_MCA_hwloc_base_binding_policy=none
             OMPI_MCA_mpi_yield_when_idle=1
             # Shared memory and loopback only, and no wait before a failed job ends.
             OMPI_MCA_pml=ob1
             OMPI_MCA_btl=self,vader
             OMPI_MCA_btl_vader_single_copy_mechanism=none
             OMPI_MCA_oob_tcp_if_include=127.0.0.0/8
             OMPI_MCA_plm_rsh_agent=false
             OMPI_MCA_odls_base_sigkill_timeout=0
             OMP_NUM_THREADS=2
             OMP_PROC_BIND=false
             OMP_WAIT_POLICY=passive)
endfunction()
