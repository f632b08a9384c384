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
  IndexBox box;

  struct Locator {
    BoxItems const& items;

    KOKKOS_FORCEINLINE_FUNCTION Point<Rank> point(int64_t item) const {
      Point<Rank> const in_box = items.box.template point<Rank>(item);
      Point<Rank> result{};
      BELLOWS_IMPL_UNROLL
      for (int r = 0; r < Rank; ++r) result.at[r] = in_box.at[FirstFastest ? Rank - 1 - r : r];
      return result;
    }
    KOKKOS_FUNCTION int64_t row(int64_t item) const { return item; }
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
