#ifndef BELLOWS_ARGWHERE_HPP
#define BELLOWS_ARGWHERE_HPP

#include <Bellows_CopyIf.hpp>
#include <Bellows_Count.hpp>
#include <Bellows_Select.hpp>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace Bellows {
namespace Impl {

template <class T>
using ComparisonWithZero = decltype(std::declval<T const&>() == T{});

struct NotZero {
  template <class T>
  KOKKOS_FUNCTION bool operator()(T const& value) const {
    static_assert(
        is_valid<ComparisonWithZero, T>,
        "Bellows: these elements cannot be compared with zero by `value == T{}`; pass a predicate");
    return !(value == T{});
  }
};

// Whether the elements, taken with the last index fastest, are evenly spaced in memory.
template <class T, int Rank>
bool is_flat(Elements<T, Rank> const& elements, IndexBox const& box) {
  for (int r = 1; r < Rank; ++r) {
    if (elements.strides[r - 1] != elements.strides[r] * box.extents[r].size) return false;
  }
  return true;
}

// Without a stride, the loads of a batch share one address, and a GPU issues them together.
template <class T, bool Adjacent>
struct FlatElements {
  Strided<T> line;

  KOKKOS_FUNCTION T& operator()(int64_t i) const { return Adjacent ? line.data[i] : line(i); }
};

template <class Exec, class In, class Predicate>
Selection<typename In::memory_space> select_elements(Exec const& exec, In const& in,
                                                     Predicate const& predicate) {
  static_assert(check_view<Exec, In>());
  using T = typename In::const_value_type;
  constexpr int rank = rank_of<In>;
  static_assert(std::is_invocable_v<Predicate const&, T&>,
                "Bellows::argwhere: the predicate must take an element and return a bool");
  IndexBox const box = box_of(in);
  auto const elements = elements_of<T>(in);
  // These layouts have a stride of 1, so they are flat only without gaps.
  constexpr bool adjacent = std::is_same_v<typename In::array_layout, Kokkos::LayoutRight> ||
                            std::is_same_v<typename In::array_layout, Kokkos::LayoutLeft>;
  Selection<typename In::memory_space> selection;
  reselect(exec, "Bellows::argwhere", box, selection, [&](auto& state) {
    if (is_flat(elements, box)) {
      Strided<T> const line{elements.data, elements.strides[max(rank - 1, 0)]};
      state.mark(exec, TestValue<FlatElements<T, adjacent>, Predicate>{{line}, predicate});
    } else if constexpr (rank > 1) {
      state.template mark_points<rank>(exec,
                                       TestValue<Elements<T, rank>, Predicate>{elements, predicate},
                                       elements.first_is_fastest());
    }
  });
  return selection;
}

}  // namespace Impl

/// The indices of the elements that `predicate(value)` accepts, by default those that are not zero:
/// a row for each, in NumPy's order whatever the layout, with each column contiguous. Waits.
template <class Exec, class In, class Predicate = Impl::NotZero,
          std::enable_if_t<!Kokkos::is_view<Predicate>::value, int> = 0>
Kokkos::View<std::int64_t**, Kokkos::LayoutLeft, typename In::memory_space> argwhere(
    Exec const& exec, In const& in, Predicate const& predicate = {}) {
  return Impl::select_elements(exec, in, predicate).coordinates(exec);
}

/// The same into `out`, which has a column for each index. Fills the rows that fit, and returns the
/// full count. Does not wait.
template <class Exec, class In, class Out, class Predicate = Impl::NotZero,
          std::enable_if_t<Kokkos::is_view<Out>::value, int> = 0>
Count<typename In::memory_space> argwhere(Exec const& exec, In const& in, Out const& out,
                                          Predicate const& predicate = {}) {
  return Impl::select_elements(exec, in, predicate).coordinates(exec, out);
}

}  // namespace Bellows

#endif
