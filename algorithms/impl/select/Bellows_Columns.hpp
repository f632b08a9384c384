// A View whose rows are to move within it, as a table of pieces that neighbouring lanes can share.
#ifndef BELLOWS_IMPL_COLUMNS_HPP
#define BELLOWS_IMPL_COLUMNS_HPP

#include <impl/base/Bellows_Tuple.hpp>
#include <impl/select/Bellows_Rows.hpp>

#include <cstdint>
#include <type_traits>

namespace Bellows::Impl {

// A CPU moves an element whole. A GPU moves it in words, so that those of a struct coalesce.
template <class Exec, class T>
using PieceOf =
    std::conditional_t<!is_gpu<Exec>, T,
                       std::conditional_t<alignof(T) == 1, std::uint8_t,
                                          std::conditional_t<alignof(T) == 2, std::uint16_t,
                                                             Word<Bytes<alignof(T)>>>>>;

// A column is one piece of one element of every row.
template <class Exec, class T, int Rank>
class Columns {
 public:
  using Piece = PieceOf<Exec, T>;
  static constexpr int64_t pieces = bytes_of<T> / bytes_of<Piece>;
  static constexpr int rank = Rank;

  // The rows from `first` on.
  template <class View>
  Columns(View const& view, int64_t first) : elements_(rows_from<T>(view, first)) {
    IndexBox const box = box_of(view);
    for (int r = 0; r < Rank; ++r) extents_[r] = box.extents[r];
    count_ = row_size(box) * pieces;
    lane_bits_ = bit_width(clamp(adjacent(), 1, warp_lanes<Exec>) - 1);
  }

  // True for a default-constructed View.
  KOKKOS_FUNCTION bool is_absent() const { return elements_.data == nullptr; }
  KOKKOS_FUNCTION int64_t count() const { return Rank == 1 ? pieces : count_; }

  // How many successive columns lie side by side in memory, or nearly so.
  int64_t adjacent() const { return elements_.first_is_fastest() ? pieces : count_; }

  // 2^lane_bits lanes share a row.
  KOKKOS_FUNCTION int lane_bits() const {
    constexpr int of_element = bit_width(min(pieces, warp_lanes<Exec>) - 1);
    return Rank == 1 || warp_lanes<Exec> == 1 ? of_element : lane_bits_;
  }

  KOKKOS_FUNCTION RowShape shape() const {
    return {count(), lane_bits(), elements_.first_is_fastest()};
  }

  KOKKOS_FUNCTION Strided<Piece> operator[](int64_t column) const {
    int64_t element = column / pieces;
    Point<Rank> point{};
    BELLOWS_IMPL_UNROLL
    for (int r = Rank - 1; r > 0; --r) point.at[r] = r == 1 ? element : extents_[r].divide(element);
    return {reinterpret_cast<Piece*>(&elements_(point)) + column % pieces,
            elements_.strides[0] * pieces};
  }

 private:
  Elements<T, Rank> elements_;
  Extent extents_[Rank];
  int64_t count_;
  int lane_bits_;
};

template <class Exec, class Rows>
Columns<Exec, typename Rows::value_type, rank_of<Rows>> columns_of(Rows const& rows,
                                                                   int64_t first) {
  return {rows, first};
}

// Calls f(element) for each element of a Tuple.
template <std::size_t... K, class... T, class F>
KOKKOS_FORCEINLINE_FUNCTION void for_each_of(
    [[maybe_unused]] IndexedTuple<std::index_sequence<K...>, T...> const& tuple,
    [[maybe_unused]] F const& f) {
  (f(static_cast<TupleElement<K, T> const&>(tuple).value), ...);
}

}  // namespace Bellows::Impl

#endif
