// Compaction in any order. With n items kept, a *hole* is a rejected item below n, and a *filler*
// is a kept one from n on. There are as many of each, and the k-th hole gets the k-th last filler.
#ifndef BELLOWS_IMPL_FILL_HOLES_HPP
#define BELLOWS_IMPL_FILL_HOLES_HPP

#include <impl/base/Bellows_AnyOrder.hpp>
#include <impl/select/Bellows_Columns.hpp>

#include <string>

namespace Bellows::Impl {

struct ListFillers {
  int64_t const* count;
  int64_t* fillers;

  template <class Exec>
  KOKKOS_FUNCTION void operator()(Warp<Exec> const& warp, KeptList const& kept) const {
    int64_t const n = *count;
    for (int k = warp.lane; k < kept.count; k += warp.lanes) {
      if (kept.item(k) >= n) fillers[n - 1 - (kept.first_position + k)] = kept.item(k);
    }
  }
};

// Calls f(origin + filler, origin + hole).
template <class F>
struct EachMove : UsersVisitor {
  int64_t origin;
  F f;
  int64_t const* fillers;

  template <class Exec>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Warp<Exec> const& warp, KeptList const& holes) const {
    holes.for_each_in_slice(warp, [&](int k) {
      f(origin + fillers[holes.first_position + k], origin + holes.item(k));
    });
  }
};

template <class... Columns>
struct MoveRows {
  static constexpr bool sliced = ((Columns::rank > 1) || ...);

  Tuple<Columns...> views;
  int64_t const* fillers;

  KOKKOS_FUNCTION int64_t row_size() const {
    int64_t widest = 0;
    for_each_of(views, [&](auto const& columns) { widest = max(widest, columns.count()); });
    return widest;
  }

  template <class Exec>
  KOKKOS_FUNCTION void operator()(Warp<Exec> const& warp, KeptList const& holes) const {
    for_each_of(views, [&](auto const& columns) {
      if (columns.is_absent()) return;
      for_each_in_rows(warp, holes, columns.shape(), [&](int k) {
        return [&columns, hole = holes.item(k),
                filler = fillers[holes.first_position + k]](int64_t c) {
          auto const column = columns[c];
          assign(column(hole), column(filler));
        };
      });
    });
  }
};

template <class Exec>
Temporary<int64_t*, typename Exec::memory_space> list_fillers(Exec const& exec,
                                                              Bitmask const& bitmask) {
  char const* const listing = "Bellows::Selection::fillers";
  Temporary<int64_t*, typename Exec::memory_space> fillers(exec, listing, bitmask.items / 2);
  scatter<Listed::kept_tail>(exec, listing, bitmask, bitmask.items,
                             ListFillers{bitmask.count, fillers.data()});
  return fillers;
}

// Fills the holes of each array, whose rows start at `first`. If this fails to allocate, no row has
// moved.
template <class Exec, class... Arrays>
void fill_holes(Exec const& exec, Bitmask const& bitmask, int64_t first, Arrays const&... arrays) {
  auto const fillers = list_fillers(exec, bitmask);
  for_each_group(
      [&](auto const&... rows) {
        scatter<Listed::holes>(exec, "Bellows::Selection::compact", bitmask, bitmask.items,
                               MoveRows<decltype(columns_of<Exec>(rows, first))...>{
                                   {{columns_of<Exec>(rows, first)}...}, fillers.data()});
      },
      arrays...);
}

}  // namespace Bellows::Impl

#endif
