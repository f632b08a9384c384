#include "harness/Memory.hpp"
#include "problems/Groups.hpp"

#include <Bellows_GroupBy.hpp>

namespace Bench {
namespace {

using Lists = Bellows::RaggedArray<int>;

Result bellows_group_by(Grouping grouping) {
  View<int*> const groups = make_groups(grouping);
  auto const group_of = KOKKOS_LAMBDA(std::int64_t i) { return groups(i); };
  Lists const lists(Exec(), "lists");
  Cost const cost = measure([&] {
    Bellows::group_by("Bench::group", Range(0, grouping.items), grouping.groups, lists, group_of);
  });
  return grouping_result(cost, grouping, lists.row_map(), lists.entries());
}

Result bellows_group_by_anew(std::int64_t items) {
  Grouping const grouping{items, items / 16};
  Lists lists;
  Cost const cost = measure_with_memory(
      [&] {
        lists = Bellows::group_by<int>("Bench::group", Range(0, items), grouping.groups, grouping);
      },
      [&] { lists = {}; });
  return grouping_result(cost, grouping, lists.row_map(), lists.entries());
}

// It does less than group_by: the order within a group is that in which the atomics arrive.
Result kokkos_counting_sort(Grouping grouping) {
  View<int*> const groups = make_groups(grouping);
  View<int*> const cursors("cursors", grouping.groups + 1);
  View<std::int64_t*> const row_map("row_map", grouping.groups + 1);
  View<int*> const entries("entries", grouping.items);
  auto const count = KOKKOS_LAMBDA(int i) { Kokkos::atomic_add(&cursors(groups(i)), 1); };
  auto const scan = KOKKOS_LAMBDA(int group, int& sum, bool is_final) {
    int const size = cursors(group);
    if (is_final) row_map(group) = cursors(group) = sum;
    sum += size;
  };
  auto const fill = KOKKOS_LAMBDA(int i) {
    entries(Kokkos::atomic_fetch_add(&cursors(groups(i)), 1)) = i;
  };
  Cost const cost = measure([&] {
    Kokkos::deep_copy(Exec(), cursors, 0);
    Kokkos::parallel_for("Bench::count", Range(0, grouping.items), count);
    Kokkos::parallel_scan("Bench::scan", Range(0, grouping.groups + 1), scan);
    Kokkos::parallel_for("Bench::fill", Range(0, grouping.items), fill);
  });
  return grouping_result(cost, grouping, row_map, entries, RowOrder::any);
}

Suite const group_by_suite([](Catalogue& all) {
  all.add_each("group_by", groupings(), "bellows", bellows_group_by);
  all.add_each("group_by", groupings(), "kokkos", kokkos_counting_sort);
  all.add_scaling("group_by", bellows_group_by_anew);
});

}  // namespace
}  // namespace Bench
