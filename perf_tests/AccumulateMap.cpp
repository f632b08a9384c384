#include "harness/Memory.hpp"
#include "problems/Keys.hpp"

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Emit.hpp>
#include <Kokkos_UnorderedMap.hpp>

namespace Bench {
namespace {

using Keys = View<std::int64_t*>;
using Map = Bellows::AccumulateMap<std::int64_t, std::int64_t>;
using PlainMap = Kokkos::UnorderedMap<std::int64_t, std::int64_t, Exec>;

// ---- Upserts

template <class Integer>
void count_keys(Keys const& keys, Bellows::AccumulateMap<Integer, Integer>& map) {
  using Emitter = typename Bellows::AccumulateMap<Integer, Integer>::emitter_type;
  Bellows::parallel_emit(
      "Bench::upsert", Range(0, length(keys)), map,
      KOKKOS_LAMBDA(std::int64_t i, Emitter & emit) { emit(Integer{keys(i)}, Integer{1}); });
}

void upsert_keys(Keys const& keys, Map const& map) {
  auto const ref = map.growing_ref(Exec());
  Kokkos::parallel_for(
      "Bench::upsert", Range(0, length(keys)), KOKKOS_LAMBDA(int i) { ref.upsert(keys(i), 1); });
  map.size(Exec());
}

void count_keys(Keys const& keys, PlainMap const& map) {
  Kokkos::parallel_for(
      "Bench::insert", Range(0, length(keys)), KOKKOS_LAMBDA(int i) { add_one(map, keys(i)); });
}

template <class Integer, Capacity capacity, bool in_own_kernel = false>
Result bellows_upserts(KeySet set) {
  Exec const exec;
  Keys const keys = make_keys(set);
  Bellows::AccumulateMap<Integer, Integer> map(exec, "counts", set.space);
  Cost const cost = measure_filling(map, capacity, [&] {
    if constexpr (in_own_kernel) {
      upsert_keys(keys, map);
    } else {
      count_keys(keys, map);
    }
  });
  auto const found = map.extract(exec);
  return upsert_result(cost, set, length(found.keys), total_weight(found.keys, found.values));
}

Result kokkos_upserts(KeySet set) {
  Keys const keys = make_keys(set);
  PlainMap map(2 * set.space);
  Cost const cost = measure([&] {
    map.clear();
    count_keys(keys, map);
  });
  auto const weight = KOKKOS_LAMBDA(std::int64_t slot) {
    return map.valid_at(slot) ? weigh(map.key_at(slot), map.value_at(slot)) : 0;
  };
  return upsert_result(cost, set, map.size(), sum_over(map.capacity(), weight));
}

// ---- Lookups. The map holds the lower half of the ranks, each with its rank + 1 as the value.

template <class ValueOf>
Result lookup_result(KeySet const& set, ValueOf const& value_of) {
  std::uint64_t sum = 0;
  Cost const cost = measure([&] { sum = sum_over(set.items, value_of); });
  check(sum == sum_of_lower_ranks(set), "lookups find the keys that are held, and no others");
  return {cost, set.items, (set.items + set.space) * bytes_of<std::int64_t>};
}

Result bellows_lookups(KeySet set) {
  Keys const keys = make_keys(set);
  Map map(Exec(), "ranks", set.space / 2);
  Bellows::parallel_emit(
      "Bench::fill", Range(0, set.space / 2), map,
      KOKKOS_LAMBDA(std::int64_t rank, Map::emitter_type & emit) {
        emit(key_of_rank(rank), rank + 1);
      });
  auto const ref = map.ref();
  return lookup_result(
      set, KOKKOS_LAMBDA(std::int64_t i) {
        auto const* value = ref.find(keys(i));
        return value != nullptr ? *value : 0;
      });
}

Result kokkos_lookups(KeySet set) {
  Keys const keys = make_keys(set);
  PlainMap const map(set.space);
  Kokkos::parallel_for(
      "Bench::fill", Range(0, set.space / 2),
      KOKKOS_LAMBDA(std::int64_t rank) { map.insert(key_of_rank(rank), rank + 1); });
  return lookup_result(
      set, KOKKOS_LAMBDA(std::int64_t i) {
        auto const slot = map.find(keys(i));
        return slot < map.capacity() ? map.value_at(slot) : 0;
      });
}

Suite const map_suite([](Catalogue& all) {
  auto const reserved = bellows_upserts<std::int64_t, Capacity::reused>;
  auto const from_zero = bellows_upserts<std::int64_t, Capacity::from_zero>;
  all.add_each("map", upsert_sets(), "bellows", reserved);
  all.add_each("map", upsert_sets(), "bellows_from_zero", from_zero);
  all.add_each("map", upsert_sets(), "kokkos", kokkos_upserts);
  all.add("map/hot/bellows_long_long", bellows_upserts<long long, Capacity::reused>,
          upsert_sets().at("hot"));
  all.add("map/medium/bellows_upsert", bellows_upserts<std::int64_t, Capacity::reused, true>,
          upsert_sets().at("medium"));
  all.add("map/medium/bellows_upsert_from_zero",
          bellows_upserts<std::int64_t, Capacity::from_zero, true>, upsert_sets().at("medium"));
  all.add_each("lookup", lookup_sets(), "bellows", bellows_lookups);
  all.add_each("lookup", lookup_sets(), "kokkos", kokkos_lookups);
  all.add_scaling("map", [=](std::int64_t n) { return from_zero({n, n / 4}); });
});

}  // namespace
}  // namespace Bench
