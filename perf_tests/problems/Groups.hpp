// The input of group_by, and the check of its result.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

namespace Bench {

// Each item has a group: any, or one of the eight from that of a sorted input on.
struct Grouping {
  std::int64_t items;
  std::int64_t groups;
  bool nearly_sorted = false;

  KOKKOS_FUNCTION int operator()(std::int64_t i) const {
    return static_cast<int>(nearly_sorted ? (i * groups / items + uniform(i, 8)) % groups
                                          : uniform(i, groups));
  }
};

Named<Grouping> groupings();

View<int*> make_groups(Grouping const& grouping);

enum class RowOrder { ascending, any };

// Checks that row g lists the items of group g, each once.
Result grouping_result(Cost const& cost, Grouping const& grouping,
                       View<std::int64_t const*> const& row_map, View<int const*> const& entries,
                       RowOrder order = RowOrder::ascending);

}  // namespace Bench
