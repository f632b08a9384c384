// group_by as a radix sort: its sources and its sink, and the kernel that finds the rows.
#ifndef BELLOWS_IMPL_GROUP_BY_RADIX_HPP
#define BELLOWS_IMPL_GROUP_BY_RADIX_HPP

#include <impl/group_by/Bellows_GroupKeys.hpp>
#include <impl/primitives/Bellows_RadixSort.hpp>
#include <impl/ragged/Bellows_RaggedState.hpp>

#include <optional>

namespace Bellows::Impl {

// An item is sorted as two words W: its group, and its distance from the first item.
template <class W>
struct StoredGroups {
  W const* groups;

  KOKKOS_FUNCTION Keyed<W, W> operator()(int64_t k) const { return {groups[k], static_cast<W>(k)}; }
  KOKKOS_FUNCTION static bool keeps(int64_t /*k*/, Keyed<W, W> const& item) {
    return item.key != left_out<W>;
  }
  KOKKOS_FUNCTION void prefetch(int64_t begin, int64_t end) const {
    prefetch_bytes(groups + begin, groups + end);
  }
};

template <class W, class Index>
struct ListGrouped {
  int64_t begin;
  Index* entries;
  W* groups;  // of the entries; may be null

  KOKKOS_FUNCTION void operator()(int64_t position, Keyed<W, W> const& item) const {
    entries[position] = static_cast<Index>(begin + static_cast<int64_t>(item.payload));
    if (groups) groups[position] = item.key;
  }
};

// Writes where each group starts: from the sizes of the groups if those are known, which they are
// only for a few, and otherwise by bisection of the entries' groups.
template <class W, class Offset>
struct FindGroups {
  RadixSummary const* summary;
  int64_t const* sizes;
  W const* groups;
  Offset* row_map;

  KOKKOS_FUNCTION void operator()(int64_t group) const {
    if (summary->violation.happened != 0) return;
    row_map[group] = static_cast<Offset>(sizes ? sum_before(group) : bisect(static_cast<W>(group)));
  }

  KOKKOS_FUNCTION int64_t sum_before(int64_t group) const {
    int64_t sum = 0;
    for (int64_t earlier = 0; earlier < group; ++earlier) sum += sizes[earlier];
    return sum;
  }

  KOKKOS_FUNCTION int64_t bisect(W group) const {
    int64_t low = 0;
    for (int64_t high = summary->size; low < high;) {
      int64_t const middle = (low + high) / 2;
      if (groups[middle] < group) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

// Replaces the rows of `out` with the groups of the n items from `begin` on. Waits.
template <class W, class Tag, class Exec, class Index, class Space, class Offset, class KeyOf>
void group_by_radix(Exec const& exec, std::string const& label, int64_t begin, int64_t n,
                    int64_t num_groups, RaggedState<Index, Space, Offset>& out,
                    KeyOf const& key_of) {
  using Workspace = typename Exec::memory_space;
  Temporary<W*, Workspace> const groups(exec, label + "::groups", n);
  RadixSort<Exec, Keyed<W, W>> const sort(exec, label, n, bit_width(num_groups - 1));
  sort.count(label, AskGroups<W, Tag, KeyOf>{key_of, begin, num_groups, groups.data(),
                                             &sort.summary()->violation});
  auto const checked_entries = [&] {
    RadixSummary const found = read(exec, sort.summary(), Workspace{});
    check_keys(label, found.violation);
    return found.size;
  };

  // If there is room whatever the keys are, the wait comes last, and the device is never idle.
  // After a bad key, the kernels write nothing.
  std::optional<int64_t> entries;
  if (n > min(out.capacity(), largest_size<Offset>) || num_groups > out.row_capacity()) {
    entries = checked_entries();
    out.make_room_for_rows(exec, num_groups);
    out.make_room_for_entries(exec, *entries);
  }
  int64_t const* const sizes = sort.key_counts();
  sort.move(StoredGroups<W>{groups.data()},
            ListGrouped<W, Index>{begin, out.entries.data(), sizes ? nullptr : groups.data()});
  for_each_index(exec, label + "::row_map", num_groups + 1,
                 FindGroups<W, Offset>{sort.summary(), sizes, groups.data(), out.row_map.data()});
  out.num_entries = entries ? *entries : checked_entries();
  out.num_rows = num_groups;
}

}  // namespace Bellows::Impl

#endif
