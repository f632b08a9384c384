#include "Groups.hpp"

namespace Bench {

Named<Grouping> groupings() {
  auto const of_sixteen = [](int log2_items, bool nearly_sorted = false) {
    return Grouping{scaled(log2_items), scaled(log2_items - 4), nearly_sorted};
  };
  return {{"few", {scaled(26), 8}},
          {"many", of_sixteen(26)},
          {"nearly_sorted", of_sixteen(26, true)},
          {"medium", of_sixteen(20)},
          {"small", of_sixteen(15)},
          {"tiny", of_sixteen(12)}};
}

View<int*> make_groups(Grouping const& grouping) {
  View<int*> const groups("groups", grouping.items);
  Kokkos::parallel_for(
      "Bench::make_groups", Range(0, grouping.items),
      KOKKOS_LAMBDA(std::int64_t i) { groups(i) = grouping(i); });
  return groups;
}

Result grouping_result(Cost const& cost, Grouping const& grouping,
                       View<std::int64_t const*> const& row_map, View<int const*> const& entries,
                       RowOrder order) {
  std::int64_t const n = grouping.items;
  check(length(row_map) == grouping.groups + 1 && length(entries) == n, "no item is missing");
  auto const row_is_sound = KOKKOS_LAMBDA(std::int64_t group) {
    return row_map(0) == 0 && row_map(group) <= row_map(group + 1) && row_map(group + 1) <= n;
  };
  check(all_of(grouping.groups, row_is_sound), "the rows follow each other");
  auto const is_in_place = KOKKOS_LAMBDA(std::int64_t k) {
    int const group = grouping(entries(k));
    if (k < row_map(group) || k >= row_map(group + 1)) return false;
    return order == RowOrder::any || k == row_map(group) || entries(k - 1) < entries(k);
  };
  check(all_of(n, is_in_place), "each group lists its own items, ascending if it should");
  auto const surplus = KOKKOS_LAMBDA(std::int64_t k) { return hash(entries(k)) - hash(k); };
  check(sum_over(n, surplus) == 0, "each item is listed once");
  return {cost, n, 2 * n * bytes_of<int> + grouping.groups * bytes_of<std::int64_t>};
}

}  // namespace Bench
