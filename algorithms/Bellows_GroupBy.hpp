#ifndef BELLOWS_GROUP_BY_HPP
#define BELLOWS_GROUP_BY_HPP

#include <Bellows_RaggedArray.hpp>
#include <impl/group_by/Bellows_GroupKernels.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace Bellows {

/// Replaces the rows of `out` with one for each group: the indices i of a RangePolicy, ascending,
/// for which `key_of([tag,] i)` is that group. A negative key leaves the item out, and one of
/// `num_groups` or more throws. `key_of` runs once for each item. Waits. A failure changes nothing.
template <class Policy, class Index, class Space, class Offset, class KeyOf>
void group_by(std::string const& label, Policy const& policy, std::int64_t num_groups,
              RaggedArray<Index, Space, Offset> const& out, KeyOf const& key_of) {
  using Tag = typename Policy::work_tag;
  using Pair = Impl::Grouped<Index>;
  static_assert(Impl::is_range_policy<Policy>, "Bellows::group_by: pass a RangePolicy");
  static_assert(Impl::is_callable_tagged<Tag, KeyOf, std::int64_t>,
                "Bellows::group_by: key_of must take ([tag,] index)");
  auto const& exec = policy.space();
  auto& state = *Impl::Access::state(out);
  Impl::IndexBox const box = Impl::box_of(policy);
  std::int64_t const n = box.size;
  Impl::check_indices<Index>(label, box.lower[0], n);
  Impl::check_fits<Impl::Word<Index>>(
      label, "the number of groups", Impl::checked_size(label, "the number of groups", num_groups));

  Temporary<Pair*, Space> const pairs(exec, label + "::pairs", 2 * n);
  Temporary<Impl::GroupingResult, Space> const status(exec, label + "::status", zeroed);
  Impl::for_each_index(exec, label, n,
                       Impl::KeyItems<Tag, Index, KeyOf>{key_of, box.lower[0], num_groups,
                                                         pairs.data(), &status.data()->violation});
  Pair const* const ordered =
      Impl::radix_sort(exec, pairs.data(), pairs.data() + n, n, Impl::bit_width(num_groups));
  Impl::for_each_index(
      exec, "Bellows::group_by::count", 1,
      Impl::FindGroups<Index, std::int64_t>{ordered, n, num_groups, &status.data()->grouped});
  auto const result = Impl::read(exec, status.data(), Space{});
  if (result.violation.happened != 0) {
    Impl::fail(label, "item ", result.violation.item, " has the key ", result.violation.given,
               ", but there are ", num_groups, " groups");
  }

  state.make_room_for_rows(exec, num_groups);
  state.make_room_for_entries(exec, result.grouped);
  Impl::for_each_index(exec, "Bellows::group_by::row_map", num_groups + 1,
                       Impl::FindGroups<Index, Offset>{ordered, n, 0, state.row_map.data()});
  Impl::for_each_index(exec, "Bellows::group_by::entries", result.grouped,
                       Impl::ListGrouped<Index>{ordered, state.entries.data()});
  state.num_rows = num_groups;
  state.num_entries = result.grouped;
}

/// The same into a new RaggedArray.
template <class Index = std::int64_t, class Policy, class KeyOf>
RaggedArray<Index, typename Policy::execution_space::memory_space> group_by(
    std::string const& label, Policy const& policy, std::int64_t num_groups, KeyOf const& key_of) {
  RaggedArray<Index, typename Policy::execution_space::memory_space> out(policy.space(), label);
  Bellows::group_by(label, policy, num_groups, out, key_of);
  return out;
}

}  // namespace Bellows

#endif
