// The kernels of group_by around its sort.
#ifndef BELLOWS_IMPL_GROUP_KERNELS_HPP
#define BELLOWS_IMPL_GROUP_KERNELS_HPP

#include <impl/base/Bellows_Violation.hpp>
#include <impl/primitives/Bellows_RadixSort.hpp>

#include <type_traits>

namespace Bellows::Impl {

// An item's index with its group. Items without a group get the one after the last.
template <class Index>
using Grouped = Keyed<Word<Index>, Index>;

struct GroupingResult {
  int64_t grouped;
  Violation violation;
};

template <class Tag, class Index, class KeyOf>
struct KeyItems {
  KeyOf key_of;
  int64_t begin;
  int64_t groups;
  Grouped<Index>* pairs;
  Violation* violation;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    auto const given = call_tagged<Tag>(key_of, begin + k);
    static_assert(std::is_integral_v<decltype(given)> || std::is_enum_v<decltype(given)>,
                  "Bellows::group_by: key_of must return an integer");
    auto const key = static_cast<int64_t>(given);
    bool const too_large = key >= groups || (key < 0 && std::is_unsigned_v<decltype(given)>);
    if (too_large) violation->report(begin + k, key, groups);
    pairs[k] = {static_cast<Word<Index>>(too_large || key < 0 ? groups : key),
                static_cast<Index>(begin + k)};
  }
};

// Writes where each group from `first` on starts among the sorted pairs.
template <class Index, class Offset>
struct FindGroups {
  Grouped<Index> const* pairs;
  int64_t size;
  int64_t first;
  Offset* starts;

  KOKKOS_FUNCTION void operator()(int64_t k) const {
    starts[k] = static_cast<Offset>(lower_bound(pairs, size, static_cast<Word<Index>>(first + k)));
  }
};

template <class Index>
struct ListGrouped {
  Grouped<Index> const* pairs;
  Index* entries;

  KOKKOS_FUNCTION void operator()(int64_t k) const { entries[k] = pairs[k].payload; }
};

}  // namespace Bellows::Impl

#endif
