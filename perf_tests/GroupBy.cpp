#include "harness/Memory.hpp"
#include "problems/Groups.hpp"

#include <Bellows_GroupBy.hpp>

#if BENCH_HAS_CUB
#include "cuda/Ballast.hpp"
#endif

namespace Bench {
namespace {

using Lists = Bellows::RaggedArray<int>;

// `time` measures a call.
Result timed_group_by(Grouping grouping, std::function<Cost(Action const&)> const& time) {
  View<int*> const groups = make_groups(grouping);
  auto const group_of = KOKKOS_LAMBDA(std::int64_t i) { return groups(i); };
  Lists const lists(Exec(), "lists");
  Cost const cost = time([&] {
    Bellows::group_by("Bench::group", Range(0, grouping.items), grouping.groups, lists, group_of);
  });
  return grouping_result(cost, grouping, lists.row_map(), lists.entries());
}

Result bellows_group_by(Grouping grouping) {
  return timed_group_by(grouping, [](Action const& call) { return measure(call); });
}

#if BENCH_HAS_CUB
// Bellows is told that a multiprocessor has only so much shared memory, and the rest is taken away.
Result bellows_group_by_within(Grouping grouping, std::int64_t on_chip_bytes) {
  struct Forced {
    Bellows::Impl::Card card = Bellows::Impl::card_of(Exec());
    Forced() { Bellows::Impl::overrides().card = &card; }
    ~Forced() { Bellows::Impl::overrides().card = nullptr; }
  } forced;
  auto const surplus = static_cast<int>(forced.card.on_chip_bytes - on_chip_bytes);
  forced.card.on_chip_bytes = on_chip_bytes;
  return timed_group_by(grouping,
                        [=](Action const& call) { return measure_with_ballast(surplus, call); });
}

Suite const cards_suite([](Catalogue& all) {
  Grouping const many = groupings().at("many");
  for (auto const& [name, bytes] : Named<std::int64_t>{{"a100", 164 << 10}, {"v100", 96 << 10}}) {
    if (bytes >= Bellows::Impl::card_of(Exec()).on_chip_bytes) continue;
    all.add("cards/" + name + "/bellows", bellows_group_by_within, many, bytes);
    all.add("cards/" + name + "/own", bellows_group_by, many);
  }
});
#endif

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
