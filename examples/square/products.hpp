// The products of A*A, for bellows_square and bellows_square_mpi.
#pragma once

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Emit.hpp>
#include <Bellows_Ranges.hpp>

#include "Example.hpp"
#include "MatrixMarket.hpp"

namespace Examples {

using Position = Kokkos::Array<int, 2>;  // row, column
using Entries = Bellows::AccumulateMap<Position, double>;

/// A square matrix on the device, as triplets and as compressed rows at once.
struct Factor {
  int order;
  Kokkos::View<int*> rows;
  Kokkos::View<int*> columns;
  Kokkos::View<double*> values;
  Kokkos::View<std::int64_t*> row_map;
};

inline Factor read_factor(std::string const& path) {
  SparseMatrix const a = read_matrix_market(path);
  require_square(a);
  std::vector<int> rows;
  for (int row = 0; row < a.num_rows; ++row) rows.resize(a.row_map[row + 1], row);
  return {a.num_rows, to_device("rows", rows), to_device("columns", a.columns),
          to_device("values", a.values), to_device("row_map", a.row_map)};
}

/// For each (i, j), the sum of a(i, k) * a(k, j) over those k for which k % parts is `part`.
inline Entries sum_products(Exec const& exec, Factor const& a, int part = 0, int parts = 1) {
  auto const num_products = KOKKOS_LAMBDA(std::int64_t ik)->std::int64_t {
    int const k = a.columns(ik);
    return k % parts == part ? a.row_map(k + 1) - a.row_map(k) : 0;
  };
  Entries square(exec, "square");
  Bellows::parallel_emit(
      "products", Bellows::segments(Range(exec, 0, length(a.values)), num_products), square,
      KOKKOS_LAMBDA(std::int64_t ik, std::int64_t j, Entries::emitter_type & emit) {
        std::int64_t const kj = a.row_map(a.columns(ik)) + j;
        emit(Position{{a.rows(ik), a.columns(kj)}}, a.values(ik) * a.values(kj));
      });
  return square;
}

}  // namespace Examples
