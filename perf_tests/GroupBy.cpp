#include "harness/Device.hpp"
#include "harness/Memory.hpp"

#include <Bellows_GroupBy.hpp>

namespace Bench {
namespace {

struct HashedGroup {
  std::int64_t groups;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t i) const { return uniform(i, groups); }
};

bool are_groups(Bellows::RaggedArray<int> const& lists, HashedGroup group_of) {
  auto const ref = lists.ref();
  return all_of(
      group_of.groups, KOKKOS_LAMBDA(std::int64_t group) {
        auto const row = ref.row(group);
        for (std::int64_t k = 0; k < length(row); ++k) {
          if (group_of(row(k)) != group || (k > 0 && row(k) <= row(k - 1))) return false;
        }
        return true;
      });
}

Result bellows_group_by(std::int64_t items) {
  HashedGroup const group_of{items / 16};
  Bellows::RaggedArray<int> lists;
  Cost const cost = measure_with_memory(
      [&] {
        lists = Bellows::group_by<int>("Bench::group", Range(0, items), group_of.groups, group_of);
      },
      [&] { lists = {}; });
  check(lists.num_rows() == group_of.groups && lists.num_entries() == items, "no item is missing");
  check(are_groups(lists, group_of), "each group lists its own items in ascending order");
  return {cost, items, items * bytes_of<int> + group_of.groups * bytes_of<std::int64_t>};
}

Suite const group_by_suite([](Catalogue& all) { all.add_scaling("group_by", bellows_group_by); });

}  // namespace
}  // namespace Bench
