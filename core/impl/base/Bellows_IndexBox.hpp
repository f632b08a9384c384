// The items of a RangePolicy, an MDRangePolicy or a View, numbered with the last index fastest.
#ifndef BELLOWS_IMPL_INDEX_BOX_HPP
#define BELLOWS_IMPL_INDEX_BOX_HPP

#include <Bellows_Error.hpp>
#include <impl/base/Bellows_Launch.hpp>

#include <algorithm>
#include <string>
#include <utility>

namespace Bellows::Impl {

inline constexpr int max_rank = 8;

// An extent that divides by a multiplication, since a GPU has no 64-bit division.
struct Extent {
  int64_t size = 1;
  uint64_t reciprocal = largest<uint64_t>;

  static Extent of(int64_t size) { return {size, largest<uint64_t> / max(size, 1)}; }

  // Divides x in place, and returns the remainder.
  KOKKOS_FUNCTION int64_t divide(int64_t& x) const {
    auto const estimate = static_cast<int64_t>(multiply_high(x, reciprocal));
    int64_t const remainder = x - estimate * size;
    bool const short_by_one = remainder >= size;
    x = estimate + short_by_one;
    return short_by_one ? remainder - size : remainder;
  }
};

template <int Rank>
struct Point {
  int64_t at[Rank == 0 ? 1 : Rank];
};

template <int Rank>
std::string name_of(Point<Rank> const& point) {
  std::string text = std::to_string(point.at[0]);
  for (int r = 1; r < Rank; ++r) text += ", " + std::to_string(point.at[r]);
  return Rank == 1 ? text : "(" + text + ")";
}

struct IndexBox {
  int rank = 0;
  int64_t size = 1;
  int64_t lower[max_rank] = {};
  Extent extents[max_rank];

  void add_axis(int64_t begin, int64_t end) {
    lower[rank] = begin;
    extents[rank] = Extent::of(max(end - begin, 0));
    size = saturating_product(size, extents[rank++].size);
  }

  void reverse() {
    std::reverse(lower, lower + rank);
    std::reverse(extents, extents + rank);
  }

  // Item `flat` of the axes from First on. `Rank` repeats `rank` for the compiler.
  template <int Rank, int First = 0>
  KOKKOS_FUNCTION Point<Rank> point([[maybe_unused]] int64_t flat) const {
    Point<Rank> result{};
    BELLOWS_IMPL_UNROLL
    for (int r = Rank - 1; r > First; --r) result.at[r] = lower[r] + extents[r].divide(flat);
    if constexpr (First < Rank) result.at[First] = lower[First] + flat;
    return result;
  }

  // Calls f(axis, index) for each index of item `flat`.
  template <class F>
  KOKKOS_FUNCTION void for_each_axis(int64_t flat, F const& f) const {
    BELLOWS_IMPL_UNROLL
    for (int r = max_rank - 1; r > 0; --r) {
      if (r < rank) f(r, lower[r] + extents[r].divide(flat));
    }
    if (rank > 0) f(0, lower[0] + flat);
  }
};

template <class... Traits>
IndexBox box_of(Kokkos::RangePolicy<Traits...> const& policy) {
  IndexBox box;
  box.add_axis(static_cast<int64_t>(policy.begin()), static_cast<int64_t>(policy.end()));
  return box;
}

template <class... Traits>
IndexBox box_of(Kokkos::MDRangePolicy<Traits...> const& policy) {
  IndexBox box;
  for (int r = 0; r < policy_rank<Kokkos::MDRangePolicy<Traits...>>; ++r) {
    box.add_axis(policy.m_lower[r], policy.m_upper[r]);
  }
  return box;
}

template <class... Traits>
IndexBox box_of(Kokkos::TeamPolicy<Traits...> const& policy) {
  IndexBox box;
  box.add_axis(0, policy.league_size());
  return box;
}

template <class Array>
IndexBox box_of_extents(Array const& array, int rank) {
  IndexBox box;
  for (int r = 0; r < rank; ++r) box.add_axis(0, static_cast<int64_t>(array.extent(r)));
  return box;
}

template <class... Properties>
IndexBox box_of(Kokkos::View<Properties...> const& view) {
  return box_of_extents(view, rank_of<Kokkos::View<Properties...>>);
}

template <class Tag, class F, int Rank, std::size_t... Axis, class... Args>
KOKKOS_FORCEINLINE_FUNCTION decltype(auto) call_with_axes(std::index_sequence<Axis...> /*axes*/,
                                                          F const& f,
                                                          [[maybe_unused]] Point<Rank> const& point,
                                                          Args&... args) {
  return call_tagged<Tag>(f, int64_t{point.at[Axis]}..., args...);
}

// Calls f([tag,] indices..., args...).
template <class Tag, class F, int Rank, class... Args>
KOKKOS_FORCEINLINE_FUNCTION decltype(auto) call_at(F const& f, Point<Rank> const& point,
                                                   Args&... args) {
  return call_with_axes<Tag>(std::make_index_sequence<Rank>{}, f, point, args...);
}

// A functor of indices, as a functor of a Point. Further arguments follow the indices.
template <class Tag, int Rank, class F, class = std::make_index_sequence<Rank>>
struct AtPoint;

template <class Tag, int Rank, class F, std::size_t... R>
struct AtPoint<Tag, Rank, F, std::index_sequence<R...>> {
  template <std::size_t>
  using Index = int64_t;

  template <class... Args>
  static constexpr bool takes = is_callable_tagged<Tag, F, Index<R>..., Args...>;

  F f;

  template <class... Args>
  KOKKOS_FORCEINLINE_FUNCTION decltype(auto) operator()(Point<Rank> const& point,
                                                        Args&... args) const {
    return call_at<Tag>(f, point, args...);
  }
};

}  // namespace Bellows::Impl

#endif
