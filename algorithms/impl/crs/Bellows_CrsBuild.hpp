// Turns entries that are distinct and in order into a KokkosSparse::CrsMatrix.
//
// Kokkos Kernels has moved its graph type and changed its default offsets between releases. Both
// are named here through CrsMatrix, so no test for its version is needed.
#ifndef BELLOWS_IMPL_CRS_BUILD_HPP
#define BELLOWS_IMPL_CRS_BUILD_HPP

#include <Bellows_Temporary.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

#include <string>
#include <type_traits>
#include <utility>

namespace Bellows::Impl {

template <class Matrix>
inline constexpr bool is_crs_matrix = false;
template <class Scalar, class Ordinal, class Device, class Traits, class Offset>
inline constexpr bool
    is_crs_matrix<KokkosSparse::CrsMatrix<Scalar, Ordinal, Device, Traits, Offset>> = true;

// The caller's choice of Matrix, or if that is void, one that suits the input.
template <class Matrix, class Scalar, class Index, class Exec, class Space>
using MatrixOr = std::conditional_t<
    std::is_void_v<Matrix>,
    KokkosSparse::CrsMatrix<Scalar, std::make_signed_t<Index>, Kokkos::Device<Exec, Space>>,
    Matrix>;

template <class Ordinal, class Space, class Offset>
using CrsGraph = typename KokkosSparse::CrsMatrix<double, Ordinal, typename Space::device_type,
                                                  void, Offset>::staticcrsgraph_type;

// An unmanaged View has no label.
template <class View>
std::string label_or(View const& view, char const* fallback) {
  return view.label().empty() ? fallback : view.label();
}

struct Coordinate {
  int64_t row;
  int64_t column;
};

// A matrix that is made only once takes exactly its memory. One that is refilled takes it from the
// cache: a CrsMatrix cannot record a capacity, and may share its graph with other matrices.
enum class Storage { exact, cached };

// Finds each row's first entry by bisection.
template <class Entries, class Offset>
struct WriteRowMap {
  Entries entries;
  int64_t nnz;
  Offset* row_map;

  KOKKOS_FUNCTION void operator()(int64_t row) const {
    int64_t above = 0;
    for (int64_t step = int64_t{1} << bit_width(nnz); step > 0; step /= 2) {
      if (above + step <= nnz && entries.coordinate(above + step - 1).row < row) above += step;
    }
    row_map[row] = static_cast<Offset>(above);
  }
};

template <class Entries, class Ordinal, class Scalar>
struct WriteCrsEntries {
  Entries entries;
  Ordinal* columns;
  Scalar* values;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    columns[k] = static_cast<Ordinal>(entries.coordinate(k).column);
    values[k] = static_cast<Scalar>(entries.value(k));
  }
};

template <class Coordinates>
struct FirstOutside {
  Coordinates coordinates;
  Coordinate end;

  KOKKOS_FUNCTION void operator()(int64_t k, int64_t& first) const {
    Coordinate const coordinate = coordinates.coordinate(k);
    if (coordinate.row < 0 || coordinate.row >= end.row || coordinate.column < 0 ||
        coordinate.column >= end.column) {
      first = min(first, k);
    }
  }
};

template <class Coordinates>
struct FetchCoordinate {
  Coordinates coordinates;
  int64_t k;
  Coordinate* coordinate;

  KOKKOS_FUNCTION void operator()(int64_t /*only*/) const {
    *coordinate = coordinates.coordinate(k);
  }
};

// A matrix whose shape is known, and fits its type. Its input comes as a functor with coordinate(k)
// and value(k) for entry k.
template <class Matrix>
class CrsBuilder {
  static_assert(is_crs_matrix<Matrix>, "Bellows: the matrix must be a KokkosSparse::CrsMatrix");

 public:
  using Scalar = typename Matrix::value_type;
  using Ordinal = typename Matrix::ordinal_type;
  using Offset = typename Matrix::size_type;
  using Space = typename Matrix::memory_space;

  CrsBuilder(std::string name, int64_t num_rows, int64_t num_cols, Storage storage)
      : label(std::move(name)), end{num_rows, num_cols}, storage_(storage) {
    check_dimension("the number of rows", num_rows);
    check_dimension("the number of columns", num_cols);
    view_bytes<Offset*>(label, num_rows);  // throws long before num_rows + 1 could overflow
  }

  // Throws unless the first n coordinates are inside the matrix. Waits.
  template <class Exec, class Coordinates>
  void check_inside(Exec const& exec, Coordinates const& coordinates, int64_t n,
                    char const* what) const {
    if (n == 0) return;
    Temporary<int64_t, Space> const first(exec, "Bellows::assemble::first_outside");
    Kokkos::parallel_reduce("Bellows::assemble::check", Range<Exec>(exec, 0, n),
                            FirstOutside<Coordinates>{coordinates, end},
                            Kokkos::Min<int64_t, Space>(first.view()));
    int64_t const k = read(exec, first.data(), Space{});
    if (k >= n) return;
    Temporary<Coordinate, Space> const fetched(exec, "Bellows::assemble::cell");
    for_each_index(exec, "Bellows::assemble::fetch_cell", 1,
                   FetchCoordinate<Coordinates>{coordinates, k, fetched.data()});
    Coordinate const coordinate = read(exec, fetched.data(), Space{});
    fail(label, what, ' ', k, " is at (", coordinate.row, ", ", coordinate.column,
         "), outside the ", end.row, " x ", end.column, " matrix");
  }

  // The entries are distinct, and ordered by row and then by column. Does not wait.
  template <class Exec, class Entries>
  Matrix build(Exec const& exec, Entries const& entries, int64_t nnz) const {
    check_fits<Offset>(label, "the number of entries", nnz);
    auto const row_map = new_array<Offset>(exec, "::row_map", end.row + 1);
    auto const columns = new_array<Ordinal>(exec, "::entries", nnz);
    auto const values = new_array<Scalar>(exec, "::values", nnz);
    for_each_index(exec, "Bellows::CrsMatrix::row_map", end.row + 1,
                   WriteRowMap<Entries, Offset>{entries, nnz, row_map.data()});
    for_each_index(
        exec, "Bellows::CrsMatrix::entries", nnz,
        WriteCrsEntries<Entries, Ordinal, Scalar>{entries, columns.data(), values.data()});
    return Matrix(label, static_cast<Ordinal>(end.row), static_cast<Ordinal>(end.column),
                  static_cast<Offset>(nnz), values, row_map, columns);
  }

  std::string label;
  Coordinate end;

 private:
  static_assert(!std::is_const_v<Scalar> && !std::is_const_v<Ordinal> &&
                    !Matrix::values_type::traits::memory_traits::is_unmanaged,
                "Bellows: the CrsMatrix must own and write its arrays; drop const and Unmanaged");

  void check_dimension(char const* what, int64_t size) const {
    check_fits<Ordinal>(label, what, checked_size(label, what, size));
  }

  template <class T, class Exec>
  Kokkos::View<T*, Space> new_array(Exec const& exec, char const* name, int64_t n) const {
    if (storage_ == Storage::exact) return allocate<Kokkos::View<T*, Space>>(exec, label + name, n);
    return first_of(take_block<Space, T>(exec, label + name, view_bytes<T*>(label, n)), n);
  }

  Storage storage_;
};

}  // namespace Bellows::Impl

#endif
