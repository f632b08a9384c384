// Kokkos Kernels' algorithms behind plain functions, so that a change to Bellows or to a test does
// not compile them again.
#pragma once

#include <cstdint>
#include <vector>

#include "spgemm.hpp"

namespace Reference {

/// The type that as_graph gives for a RaggedArray<int>.
using Graph = KokkosSparse::CrsMatrix<double, int, Matrix::device_type, void,
                                      std::int64_t>::staticcrsgraph_type;

/// a * x by KokkosSparse::spmv.
std::vector<double> spmv(Matrix const& a, std::vector<double> const& x);

/// Each vertex's colour, from 1, by KokkosGraph's distance-1 colouring of a symmetric graph.
std::vector<int> color(Graph const& graph);

}  // namespace Reference
