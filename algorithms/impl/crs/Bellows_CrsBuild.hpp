// Turns entries that are distinct and in order into a matrix of compressed rows. It uses only the
// matrix's member types and its constructor, and so builds without Kokkos Kernels.
#ifndef BELLOWS_IMPL_CRS_BUILD_HPP
#define BELLOWS_IMPL_CRS_BUILD_HPP

#include <Bellows_Temporary.hpp>
#include <impl/crs/Bellows_IntegerSum.hpp>

#include <limits>
#include <string>
#include <type_traits>
#include <utility>

namespace Bellows::Impl {

template <class Matrix>
inline constexpr bool is_crs_matrix = false;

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

// The same, and finds the first value that Scalar does not hold.
template <class Entries, class Ordinal, class Scalar>
struct WriteCheckedCrsEntries {
  Entries entries;
  Ordinal* columns;
  Scalar* values;

  KOKKOS_FUNCTION void operator()(int64_t k, int64_t& first) const {
    IntegerSum const value(entries.value(k));
    columns[k] = static_cast<Ordinal>(entries.coordinate(k).column);
    values[k] = static_cast<Scalar>(value);
    if (!value.fits<Scalar>()) first = min(first, k);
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

  // Throws unless the first n coordinates, whose types were Row and Column, are inside the matrix.
  // An unsigned index from 2^63 on is negative in a Coordinate, and so outside. Waits.
  template <class Row, class Column, class Exec, class Coordinates>
  void check_inside(Exec const& exec, Coordinates const& coordinates, int64_t n,
                    char const* what) const {
    int64_t const k = find_first(exec, "Bellows::assemble::check", n,
                                 FirstOutside<Coordinates>{coordinates, end});
    if (k >= n) return;
    Coordinate const at = fetch_coordinate(exec, coordinates, k);
    fail(label, what, ' ', k, " is at (", +static_cast<Row>(at.row), ", ",
         +static_cast<Column>(at.column), "), outside the ", end.row, " x ", end.column, " matrix");
  }

  // The entries are distinct, and ordered by row and then by column. Waits only if their values
  // have to be checked against an integer Scalar.
  template <class Exec, class Entries>
  Matrix build(Exec const& exec, Entries const& entries, int64_t nnz) const {
    check_fits<Offset>(label, "the number of entries", nnz);
    auto const row_map = new_array<Offset>(exec, "::row_map", end.row + 1);
    auto const columns = new_array<Ordinal>(exec, "::entries", nnz);
    auto const values = new_array<Scalar>(exec, "::values", nnz);
    for_each_index(exec, "Bellows::CrsMatrix::row_map", end.row + 1,
                   WriteRowMap<Entries, Offset>{entries, nnz, row_map.data()});
    write_entries(exec, entries, nnz, columns.data(), values.data());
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

  template <class Exec, class Entries>
  void write_entries(Exec const& exec, Entries const& entries, int64_t nnz, Ordinal* columns,
                     Scalar* values) const {
    constexpr char const* kernel = "Bellows::CrsMatrix::entries";
    if constexpr (may_not_fit<std::decay_t<decltype(entries.value(0))>, Scalar>()) {
      int64_t const k =
          find_first(exec, kernel, nnz,
                     WriteCheckedCrsEntries<Entries, Ordinal, Scalar>{entries, columns, values});
      if (k >= nnz) return;
      Coordinate const at = fetch_coordinate(exec, entries, k);
      using Limits = std::numeric_limits<Scalar>;
      fail(label, "cannot assemble the entry at (", at.row, ", ", at.column,
           "): the matrix's scalar type holds only ", +Limits::lowest(), " to ", +Limits::max());
    } else {
      for_each_index(exec, kernel, nnz,
                     WriteCrsEntries<Entries, Ordinal, Scalar>{entries, columns, values});
    }
  }

  // The least k that `search` reports, or n or more if there is none. Waits.
  template <class Exec, class Search>
  static int64_t find_first(Exec const& exec, char const* kernel, int64_t n, Search const& search) {
    if (n == 0) return 0;
    Temporary<int64_t, Space> const first(exec, "Bellows::assemble::first_fault");
    Kokkos::parallel_reduce(kernel, Range<Exec>(exec, 0, n), search,
                            Kokkos::Min<int64_t, Space>(first.view()));
    return read(exec, first.data(), Space{});
  }

  template <class Exec, class Coordinates>
  static Coordinate fetch_coordinate(Exec const& exec, Coordinates const& coordinates, int64_t k) {
    Temporary<Coordinate, Space> const fetched(exec, "Bellows::assemble::coordinate");
    for_each_index(exec, "Bellows::assemble::fetch_coordinate", 1,
                   FetchCoordinate<Coordinates>{coordinates, k, fetched.data()});
    return read(exec, fetched.data(), Space{});
  }

  template <class T, class Exec>
  Kokkos::View<T*, Space> new_array(Exec const& exec, char const* name, int64_t n) const {
    if (storage_ == Storage::exact) return allocate<Kokkos::View<T*, Space>>(exec, label + name, n);
    auto const block = take_block<Space, T>(exec, label + name, view_bytes<T*>(label, n));
    share_block<Exec>(block.data());  // Kokkos Kernels may read the matrix on any instance.
    return first_of(block, n);
  }

  Storage storage_;
};

}  // namespace Bellows::Impl

#endif
