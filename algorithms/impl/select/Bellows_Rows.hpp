// Moves the rows of Views of any rank and layout. A row is all that shares a first index.
#ifndef BELLOWS_IMPL_ROWS_HPP
#define BELLOWS_IMPL_ROWS_HPP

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

  bool first_is_fastest() const { return Rank > 1 && strides[0] < strides[max(Rank - 1, 0)]; }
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

// Copies the row of each kept item to the row of its position.
template <class T, int Rank>
struct CopyRows {
  Elements<T const, Rank> from;
  Elements<T, Rank> to;
  IndexBox box;        // of a View with such rows
  int64_t size;        // of a row
  int lane_bits;       // 2^lane_bits lanes share a row, if its elements are neighbours in memory
  bool from_position;  // The row to read is that of the position too.

  template <class Exec>
  KOKKOS_FUNCTION void operator()(Warp<Exec> const& warp, KeptList const& kept) const {
    int const bits = Rank == 1 || warp.lanes == 1 ? 0 : lane_bits;
    for (int k = warp.lane >> bits; k < kept.count; k += warp.lanes >> bits) {
      int64_t const position = kept.first_position + k;
      int64_t const source = from_position ? position : kept.item(k);
      for (int64_t c = warp.lane & ((1 << bits) - 1); c < (Rank == 1 ? 1 : size); c += 1 << bits) {
        Point<Rank> point = box.point<Rank, 1>(c);
        point.at[0] = source;
        T const value = from(point);
        point.at[0] = position;
        to(point) = value;
      }
    }
  }
};

template <class Exec, class T, int Rank>
void copy_rows(Exec const& exec, std::string const& label, Bitmask const& bitmask,
               IndexBox const& box, Elements<T const, Rank> const& from,
               Elements<T, Rank> const& to, int64_t room, bool from_position = false) {
  int64_t const size = row_size(box);
  int const lane_bits =
      from.first_is_fastest() ? 0 : bit_width(clamp(size, 1, warp_lanes<Exec>) - 1);
  scatter(exec, label, bitmask, room,
          CopyRows<T, Rank>{from, to, box, size, lane_bits, from_position});
}

// The rows of a View from row `first` on.
template <class T, class View>
Elements<T, rank_of<View>> rows_from(View const& view, int64_t first) {
  auto elements = elements_of<T>(view);
  if (elements.data != nullptr) elements.data += first * elements.strides[0];
  return elements;
}

// A new View like `View`, which need not be contiguous, managed or writable.
template <class View>
using GatheredView = Kokkos::View<
    typename View::non_const_data_type,
    std::conditional_t<std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>,
                       typename View::execution_space::array_layout, typename View::array_layout>,
    typename View::memory_space>;

template <class Exec, class View, std::size_t... R>
GatheredView<View> allocate_rows(Exec const& exec, std::string const& label, View const& like,
                                 int64_t rows, std::index_sequence<R...> /*later ranks*/) {
  (void)like;
  return allocate<GatheredView<View>>(exec, label, rows,
                                      static_cast<int64_t>(like.extent(R + 1))...);
}

template <class Exec, class View>
GatheredView<View> allocate_rows(Exec const& exec, std::string const& label, View const& like,
                                 int64_t rows) {
  constexpr int dynamic_rank = pointer_depth<std::remove_all_extents_t<typename View::data_type>>;
  static_assert(dynamic_rank > 0,
                "Bellows::Selection::gather: the View's first extent must be a run-time one");
  return allocate_rows(exec, label, like, rows, std::make_index_sequence<dynamic_rank - 1>{});
}

}  // namespace Bellows::Impl

#endif
