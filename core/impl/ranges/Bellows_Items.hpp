// A policy's items, numbered from zero.
//
// `Resolved<Policy>` is made once for each call, before any item runs. It has
//   most_items(), most_rows()   bounds that the host knows, which are exact for Kokkos's policies
//   name(item)                  the item's indices, for a message
//   items                       what a kernel needs to find the indices of an item
// A thread makes a `Locator` of the latter, which has `point(item)` and then `row(item)`. If the
// policy's shape is on the device, so are `items.extents()`.
#ifndef BELLOWS_IMPL_ITEMS_HPP
#define BELLOWS_IMPL_ITEMS_HPP

#include <impl/base/Bellows_IndexBox.hpp>

namespace Bellows::Impl {

struct Extents {
  int64_t items;
  int64_t rows;  // that the items add to an output of rows
};

// If the first index is fastest, the box has the axes in reverse.
template <int Rank, bool FirstFastest>
struct BoxItems {
  static constexpr int last = Rank - 1;

  IndexBox box;

  struct Locator {
    BoxItems const& items;
    // On a host, the *line* of the last item: those that differ from it only in the fastest index.
    int64_t line_begin = 0;
    uint64_t line_size = 0;
    Point<Rank> line_origin{};  // the point that item 0 would have on that line

    KOKKOS_FORCEINLINE_FUNCTION Point<Rank> point(int64_t item) {
      BELLOWS_IMPL_ON_HOST((if (Rank > 1) {
        end_of_line(item);
        return point_on_line(item);
      }))
      return in_policy(items.box.template point<Rank>(item));
    }
    KOKKOS_FUNCTION int64_t row(int64_t item) const { return item; }

    // Moves to the item's line, and returns its end. A CPU thread runs neighbouring items, so it
    // seldom has to divide.
    KOKKOS_FORCEINLINE_FUNCTION int64_t end_of_line(int64_t item) {
      if (!BELLOWS_IMPL_LIKELY(static_cast<uint64_t>(item - line_begin) < line_size)) {
        line_origin = items.box.template point<Rank>(item);
        line_begin = item - (line_origin.at[last] - items.box.lower[last]);
        line_origin.at[last] -= item;
        line_size = items.box.extents[last].size;
      }
      return line_begin + static_cast<int64_t>(line_size);
    }

    KOKKOS_FORCEINLINE_FUNCTION Point<Rank> point_on_line(int64_t item) const {
      Point<Rank> result = line_origin;
      result.at[last] += item;
      return in_policy(result);
    }

    KOKKOS_FORCEINLINE_FUNCTION static Point<Rank> in_policy(Point<Rank> const& in_box) {
      Point<Rank> result{};
      BELLOWS_IMPL_UNROLL
      for (int r = 0; r < Rank; ++r) result.at[r] = in_box.at[FirstFastest ? last - r : r];
      return result;
    }
  };
};

template <class Policy, bool FirstFastest = false>
struct Resolved {
  using Items = BoxItems<policy_rank<Policy>, FirstFastest>;

  Resolved(std::string const& /*label*/, Policy const& policy) : items{box_of(policy)} {
    if (FirstFastest) items.box.reverse();
  }

  int64_t most_items() const { return items.box.size; }
  int64_t most_rows() const { return items.box.size; }
  std::string name(int64_t item) const {
    return name_of(typename Items::Locator{items}.point(item));
  }

  Items items;
};

}  // namespace Bellows::Impl

#endif
