// Moves the rows of Views of any rank and layout. A row is all that shares a first index.
#ifndef BELLOWS_IMPL_ROWS_HPP
#define BELLOWS_IMPL_ROWS_HPP

#include <impl/select/Bellows_Arrays.hpp>
#include <impl/select/Bellows_Scatter.hpp>

#include <type_traits>
#include <utility>

namespace Bellows::Impl {

// A View's memory, without its type.
template <class T, int Rank>
struct Elements {
  T* data;
  int64_t strides[Rank == 0 ? 1 : Rank];

  KOKKOS_FUNCTION T& operator()([[maybe_unused]] Point<Rank> const& point) const {
    int64_t offset = 0;
    if constexpr (Rank > 0) {
      BELLOWS_IMPL_UNROLL
      for (int r = 0; r < Rank; ++r) offset += point.at[r] * strides[r];
    }
    return data[offset];
  }

  KOKKOS_FUNCTION bool first_is_fastest() const {
    return Rank > 1 && strides[0] < strides[max(Rank - 1, 0)];
  }
};

template <class T, class View>
Elements<T, rank_of<View>> elements_of(View const& view) {
  Elements<T, rank_of<View>> elements{data_of(view), {}};
  if constexpr (rank_of<View> != 0) {
    for (int r = 0; r < rank_of<View>; ++r)
      elements.strides[r] = static_cast<int64_t>(view.stride(r));
  }
  return elements;
}

// The number of elements in each row of a box.
inline int64_t row_size(IndexBox const& box) {
  int64_t size = 1;
  for (int r = 1; r < box.rank; ++r) size = saturating_product(size, box.extents[r].size);
  return size;
}

// How rows lie in memory.
struct RowShape {
  int64_t columns;
  int lane_bits;      // 2^lane_bits lanes share a row, if its columns are neighbours
  bool column_major;  // and if they are not
};

// Calls row(k)(column) for this warp's slice of the listed rows. Slices take a run of the columns
// each, and those that this leaves over take turns with the rows.
template <class Exec, class Row>
KOKKOS_FORCEINLINE_FUNCTION void for_each_in_rows(Warp<Exec> const& warp, KeptList const& list,
                                                  RowShape const& shape, Row const& row) {
  int const bits = warp.lanes == 1 ? 0 : shape.lane_bits;
  int column_bits = 0;
  while (column_bits < list.slice_bits && shape.columns >> (bits + column_bits) > 1) ++column_bits;
  int64_t const run = (((shape.columns - 1) >> (bits + column_bits)) + 1) << bits;
  int64_t const start = (list.slice & ((1 << column_bits) - 1)) * run;
  int64_t const begin = start + (warp.lane & ((1 << bits) - 1));
  int64_t const end = min(start + run, shape.columns);
  int const first = ((list.slice >> column_bits) * warp.lanes + warp.lane) >> bits;
  int const step = warp.lanes << (list.slice_bits - column_bits) >> bits;
  if (warp.lanes == 1 && shape.column_major) {  // A lone thread has to go down the columns itself.
    for (int64_t c = begin; c < end; ++c) {
      for (int k = first; k < list.count; k += step) row(k)(c);
    }
    return;
  }
  for (int k = first; k < list.count; k += step) {
    auto const move = row(k);
    for (int64_t c = begin; c < end; c += 1 << bits) move(c);
  }
}

// Copies the row of each kept item to the row of its position.
template <class T, int Rank>
struct CopyRows {
  static constexpr bool sliced = Rank > 1;

  Elements<T const, Rank> from;
  Elements<T, Rank> to;
  IndexBox box;  // of a View with such rows
  RowShape shape;
  bool from_position;  // The row to read is that of the position too.

  int64_t row_size() const { return shape.columns; }

  template <class Exec>
  KOKKOS_FUNCTION void operator()(Warp<Exec> const& warp, KeptList const& kept) const {
    if constexpr (Rank == 1 && Warp<Exec>::lanes > 1 && bytes_of<T> <= gather_batch_bytes / 2) {
      copy_in_batches(warp, kept);
    } else {
      copy_each(warp, kept);
    }
  }

  // Nothing is stored between the loads of a batch, so they are under way together.
  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void copy_in_batches(Warp<Exec> const& warp,
                                                   KeptList const& kept) const {
    constexpr int batch = min(gather_batch_bytes / bytes_of<T>, 4);
    BELLOWS_IMPL_NO_UNROLL
    for (int first = warp.lane; first < kept.count; first += batch * warp.lanes) {
      Uninitialized<T> values[batch];
      BELLOWS_IMPL_UNROLL
      for (int b = 0, k = first; b < batch; ++b, k += warp.lanes) {
        if (k >= kept.count) continue;
        assign(values[b].value, from({{from_position ? kept.first_position + k : kept.item(k)}}));
      }
      BELLOWS_IMPL_UNROLL
      for (int b = 0, k = first; b < batch; ++b, k += warp.lanes) {
        if (k < kept.count) assign(to({{kept.first_position + k}}), values[b].value);
      }
    }
  }

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void copy_each(Warp<Exec> const& warp, KeptList const& kept) const {
    for_each_in_rows(warp, kept, Rank == 1 ? RowShape{1, 0, false} : shape, [&](int k) {
      int64_t const position = kept.first_position + k;
      int64_t const source = from_position ? position : kept.item(k);
      return [this, position, source](int64_t column) {
        Point<Rank> point = box.point<Rank, 1>(column);
        point.at[0] = source;
        T const value = from(point);
        point.at[0] = position;
        assign(to(point), value);
      };
    });
  }
};

template <class Exec, class T, int Rank>
void copy_rows(Exec const& exec, std::string const& label, Bitmask const& bitmask,
               IndexBox const& box, Elements<T const, Rank> const& from,
               Elements<T, Rank> const& to, int64_t room, bool from_position = false) {
  int64_t const size = row_size(box);
  bool const column_major = from.first_is_fastest();
  int const lane_bits = column_major ? 0 : bit_width(clamp(size, 1, warp_lanes<Exec>) - 1);
  scatter(exec, label, bitmask, room,
          CopyRows<T, Rank>{from, to, box, {size, lane_bits, column_major}, from_position});
}

// The rows of a View from row `first` on.
template <class T, class View>
Elements<T, rank_of<View>> rows_from(View const& view, int64_t first) {
  auto elements = elements_of<T>(view);
  if (elements.data != nullptr) elements.data += first * elements.strides[0];
  return elements;
}

}  // namespace Bellows::Impl

#endif
