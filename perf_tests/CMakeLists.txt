find_package(benchmark 1.7 REQUIRED)

set(Bellows_COMMIT "" CACHE STRING "The commit that benchmark results name (default: ask git)")
set(commit_source ${CMAKE_CURRENT_BINARY_DIR}/Commit.cpp)
add_custom_target(bellows_benchmarks_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_source}
          -DCOMMIT=${Bellows_COMMIT} -P ${CMAKE_CURRENT_SOURCE_DIR}/harness/Commit.cmake
  BYPRODUCTS ${commit_source}
  VERBATIM)

# Only the files in this directory itself include Bellows, each no more of it than it measures.
bellows_add_executable(bellows_benchmarks
  harness/Bandwidth.cpp harness/Harness.cpp harness/Main.cpp ${commit_source}
  problems/Elements.cpp problems/Graphs.cpp problems/Groups.cpp problems/Keys.cpp
  problems/Particles.cpp problems/Samples.cpp AccumulateMap.cpp Accumulator.cpp AppendVector.cpp
  Argwhere.cpp Bins.cpp Bounds.cpp Compact.cpp Decay.cpp DeviceSizes.cpp Erase.cpp ExactSum.cpp
  FewValues.cpp GroupBy.cpp IterationOrder.cpp NewKeys.cpp Offsets.cpp PaddedArray.cpp
  ParallelScan.cpp ParticleStep.cpp Quadtree.cpp RaggedArray.cpp Segments.cpp Selection.cpp
  SortedExtract.cpp TeamAppend.cpp TeamScratch.cpp Temporary.cpp ThreadScratch.cpp WideKeys.cpp)
add_dependencies(bellows_benchmarks bellows_benchmarks_commit)
target_link_libraries(bellows_benchmarks PRIVATE benchmark::benchmark)
set_property(SOURCE harness/Main.cpp PROPERTY COMPILE_DEFINITIONS
  BENCH_BELLOWS_VERSION="${PROJECT_VERSION}"
  BENCH_COMPILER="${CMAKE_CXX_COMPILER_ID}-${CMAKE_CXX_COMPILER_VERSION}")

if("CUDA" IN_LIST Kokkos_DEVICES)
  target_sources(bellows_benchmarks PRIVATE
    cuda/CubCompact.cpp cuda/CubHistogram.cpp cuda/CubReduceByKey.cpp cuda/CubSelection.cpp
    cuda/CubSort.cpp cuda/MallocAsync.cpp SumsByKey.cpp)
endif()
if(TARGET Bellows::kokkoskernels)
  target_sources(bellows_benchmarks PRIVATE Assemble.cpp)
  target_link_libraries(bellows_benchmarks PRIVATE Bellows::kokkoskernels)
endif()

add_test(NAME benchmarks.default COMMAND bellows_benchmarks --size=12)
add_test(NAME benchmarks.sweep COMMAND bellows_benchmarks --size=12 --sweep)

find_package(Python3 3.10 QUIET COMPONENTS Interpreter)
add_test(NAME benchmarks.report
  COMMAND "${Python3_EXECUTABLE}" -B ${CMAKE_CURRENT_SOURCE_DIR}/test_report.py)
if(NOT Python3_FOUND)
  set_property(TEST benchmarks.report PROPERTY DISABLED ON)
endif()
