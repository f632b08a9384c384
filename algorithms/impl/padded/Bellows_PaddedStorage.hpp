// The rows × width values of a padded array, their lengths, and the kernels that go over both.
#ifndef BELLOWS_IMPL_PADDED_STORAGE_HPP
#define BELLOWS_IMPL_PADDED_STORAGE_HPP

#include <Bellows_Temporary.hpp>
#include <impl/backend/Bellows_Atomic.hpp>
#include <impl/backend/Bellows_OutputTuning.hpp>

#include <string>

namespace Bellows::Impl {

inline constexpr int64_t longest_padded_row = largest_size<int>;

// What a kernel needs of the rows from some first one on.
template <class T, class Layout>
struct PaddedRows {
  static constexpr bool by_columns = std::is_same_v<Layout, Kokkos::LayoutLeft>;

  T* values;
  int* lengths;
  int64_t stride;  // between columns, or else between rows
  int width;

  KOKKOS_FUNCTION int64_t step() const { return by_columns ? stride : 1; }
  KOKKOS_FUNCTION T* start(int64_t row) const { return values + (by_columns ? row : row * stride); }
  KOKKOS_FUNCTION T& operator()(int64_t row, int64_t k) const { return start(row)[k * step()]; }
  // During a call, `lengths` also counts the values beyond the width.
  KOKKOS_FUNCTION int64_t length(int64_t row) const { return min(lengths[row], width); }
};

// The Source has length(row) and (row, k). A thread copies one run of a row, and its neighbours
// the same run of the next rows. So a few very long rows still make work for many threads.
template <class Source, class Rows>
struct CopyPaddedRows {
  Source from;
  Rows to;
  int64_t rows;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    int64_t const row = i % rows;
    int64_t const begin = i / rows * padded_copy_run;
    int64_t const length = from.length(row);
    if (begin == 0) to.lengths[row] = static_cast<int>(length);
    for (int64_t k = begin; k < min(length, begin + padded_copy_run); ++k) {
      assign(to(row, k), from(row, k));
    }
  }
};

// Reads no padding, so a row that has not been filled yet costs next to nothing.
template <class Exec, class Source, class Rows>
void copy_padded_rows(Exec const& exec, std::string const& label, Rows const& to,
                      Source const& from, int64_t rows) {
  for_each_index(exec, label + "::move", rows * max(ceil_div(to.width, padded_copy_run), 1),
                 CopyPaddedRows<Source, Rows>{from, to, rows});
}

template <class Source>
struct RaiseToLength {
  Source source;
  int64_t* longest;

  KOKKOS_FUNCTION void operator()(int64_t row) const {
    int64_t const length = source.length(row);
    if (length > load_relaxed(longest)) raise_to(longest, length);
  }
};

// Waits.
template <class Space, class Exec, class Source>
int64_t longest_row(Exec const& exec, std::string const& of_array, Source const& source,
                    int64_t rows) {
  std::string const label = of_array + "::longest row";
  Temporary<int64_t*, Space> const longest(exec, label, zeroed, 1);
  for_each_index(exec, label, rows, RaiseToLength<Source>{source, longest.data()});
  return read(exec, longest.data(), Space{});
}

// The extents of `values` are the capacities.
template <class T, class Space>
struct PaddedStorage {
  using Values = Kokkos::View<T**, Space>;
  using Lengths = Kokkos::View<int*, Space>;
  using Rows = PaddedRows<T, typename Values::array_layout>;

  // All rows are empty. There is one length more, which an item that names no valid row may set.
  template <class Exec>
  PaddedStorage(Exec const& exec, std::string const& label, int64_t rows, int64_t columns)
      : values(allocate<Values>(exec, label, rows, columns)),
        lengths(allocate<Lengths>(exec, label + "::lengths", min(rows, absurd_size) + 1)) {
    fill(exec, label + "::clear", lengths.data(), length_of(lengths), 0);
  }

  int64_t row_capacity() const { return length_of(values); }
  int64_t width() const { return static_cast<int64_t>(values.extent(1)); }
  bool is(PaddedStorage const& other) const { return lengths.data() == other.lengths.data(); }

  Rows rows_from(int64_t first) const {
    Rows rows{values.data(), lengths.data() + first, Rows::by_columns ? row_capacity() : width(),
              static_cast<int>(width())};
    rows.values = rows.start(first);
    return rows;
  }

  Values values;
  Lengths lengths;
};

}  // namespace Bellows::Impl

#endif
