#ifndef BELLOWS_GROUP_BY_HPP
#define BELLOWS_GROUP_BY_HPP

#include <Bellows_RaggedArray.hpp>
#include <impl/group_by/Bellows_GroupByCounting.hpp>
#include <impl/group_by/Bellows_GroupByRadix.hpp>

#include <cstdint>
#include <string>
#include <type_traits>

namespace Bellows {
namespace Impl {

template <class W, class Tag, class Exec, class State, class KeyOf>
void group_items(Exec const& exec, std::string const& label, int64_t begin, int64_t n,
                 int64_t num_groups, State& out, KeyOf const& key_of) {
  if constexpr (!is_gpu<Exec>) {
    if (counting_suits<W>(exec, n, num_groups)) {
      return group_by_counting<W, Tag>(exec, label, begin, n, num_groups, out, key_of);
    }
  }
  group_by_radix<W, Tag>(exec, label, begin, n, num_groups, out, key_of);
}

}  // namespace Impl

/// Replaces the rows of `out` with one for each group: the indices i of a RangePolicy, ascending,
/// for which `key_of([tag,] i)` is that group. A negative key leaves the item out, and one of
/// `num_groups` or more throws. `key_of` runs once for each item. Waits. A failure changes nothing.
template <class Policy, class Index, class Space, class Offset, class KeyOf>
void group_by(std::string const& label, Policy const& policy, std::int64_t num_groups,
              RaggedArray<Index, Space, Offset> const& out, KeyOf const& key_of) {
  using Tag = typename Policy::work_tag;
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

  // Words of 4 bytes halve what the sort moves, so even wide indices use them where they can.
  if (sizeof(Index) <= 4 || Impl::max(n, num_groups) <= Impl::largest<std::uint32_t>) {
    Impl::group_items<std::uint32_t, Tag>(exec, label, box.lower[0], n, num_groups, state, key_of);
  } else {
    Impl::group_items<Impl::Word<Index>, Tag>(exec, label, box.lower[0], n, num_groups, state,
                                              key_of);
  }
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
