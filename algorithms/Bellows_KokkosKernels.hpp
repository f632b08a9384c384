// Sparse matrices and graphs for Kokkos Kernels.
//
// `assemble` and `sparsify` give a KokkosSparse::CrsMatrix whose columns ascend in each row: of the
// type named, as in `assemble<Matrix>(...)`, or by default of the input's value and index types.
// They wait for the number of entries, but not for the kernels that fill the matrix. An entry
// that a matrix of integers cannot hold throws, except that sums of its own unsigned type wrap.
//
// The forms that take `out` give it arrays from the cache of temporaries, to which its earlier ones
// return, so a loop stops allocating even if the number of entries varies. Other matrices that
// share those arrays keep their contents. A failure leaves `out` as it was.
#ifndef BELLOWS_KOKKOS_KERNELS_HPP
#define BELLOWS_KOKKOS_KERNELS_HPP

#include <Bellows_RaggedArray.hpp>
#include <impl/crs/Bellows_CrsSources.hpp>
#include <impl/crs/Bellows_CrsTriplets.hpp>
#include <impl/crs/Bellows_CrsTypes.hpp>

#include <cstdint>
#include <type_traits>

namespace Bellows {

/// The matrix that has `values(k)` added at (`rows(k)`, `columns(k)`) for each k. Sums are the same
/// in every run, and entries that cancel stay. An index outside the matrix throws. Waits.
template <class Matrix = void, class Exec, class Rows, class Columns, class Values>
auto assemble(Exec const& exec, std::int64_t num_rows, std::int64_t num_cols, Rows const& rows,
              Columns const& columns, Values const& values) {
  using Result =
      Impl::MatrixOr<Matrix, typename Values::non_const_value_type,
                     typename Columns::non_const_value_type, Exec, typename Values::memory_space>;
  return Impl::from_triplets<Result>(exec, num_rows, num_cols, rows, columns, values,
                                     Impl::Storage::exact);
}

/// The same into `out`. Waits.
template <class Exec, class Rows, class Columns, class Values, class Matrix>
void assemble(Exec const& exec, std::int64_t num_rows, std::int64_t num_cols, Rows const& rows,
              Columns const& columns, Values const& values, Matrix& out) {
  out = Impl::from_triplets<Matrix>(exec, num_rows, num_cols, rows, columns, values,
                                    Impl::Storage::cached);
}

/// The matrix of an AccumulateMap whose keys are `Kokkos::Array<Integer, 2>{row, column}`. A key
/// outside the matrix throws. It extracts from the map, so afterwards `map.ref().index_of(key)` is
/// the key's position in the matrix's values. Waits.
template <class Matrix = void, class Exec, class Map>
auto assemble(Exec const& exec, std::int64_t num_rows, std::int64_t num_cols, Map const& map) {
  using Result =
      Impl::MatrixOr<Matrix, typename Map::value_type, typename Impl::CoordinateMap<Map>::Index,
                     Exec, typename Map::memory_space>;
  return Impl::from_map<Result>(exec, num_rows, num_cols, map, Impl::Storage::exact);
}

/// The same into `out`. Waits.
template <class Exec, class Map, class Matrix>
void assemble(Exec const& exec, std::int64_t num_rows, std::int64_t num_cols, Map const& map,
              Matrix& out) {
  out = Impl::from_map<Matrix>(exec, num_rows, num_cols, map, Impl::Storage::cached);
}

/// The matrix of the elements of a rank-2 View that `predicate(value)` accepts, by default those
/// that are not zero. Its default index type is `int`. Waits.
template <class Matrix = void, class Exec, class Dense, class Predicate = Impl::NotZero>
auto sparsify(Exec const& exec, Dense const& dense, Predicate const& predicate = {}) {
  using Result = Impl::MatrixOr<Matrix, typename Dense::non_const_value_type, int, Exec,
                                typename Dense::memory_space>;
  return Impl::from_dense<Result>(exec, dense, predicate, Impl::Storage::exact);
}

/// The same into `out`. Waits.
template <class Exec, class Dense, class Matrix, class Predicate = Impl::NotZero,
          std::enable_if_t<Impl::is_crs_matrix<Matrix>, int> = 0>
void sparsify(Exec const& exec, Dense const& dense, Matrix& out, Predicate const& predicate = {}) {
  out = Impl::from_dense<Matrix>(exec, dense, predicate, Impl::Storage::cached);
}

/// The rows that `neighbors` has now, as a StaticCrsGraph that shares their memory and keeps it
/// alive. Neither copies nor waits.
template <class Ordinal, class Space, class Offset>
auto as_graph(RaggedArray<Ordinal, Space, Offset> const& neighbors) {
  static_assert(std::is_integral_v<Ordinal> && std::is_signed_v<Ordinal>,
                "Bellows::as_graph: Kokkos Kernels needs a RaggedArray of signed integers");
  Impl::check_fits<Ordinal>(neighbors.label(), "the number of rows", neighbors.num_rows());
  return Impl::CrsGraph<Ordinal, Space, Offset>(neighbors.entries(), neighbors.row_map());
}

}  // namespace Bellows

#endif
