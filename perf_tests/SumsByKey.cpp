// Sums by key, with values as wide as the keys, over the number of keys and their skew.
#include "harness/Memory.hpp"
#include "problems/Keys.hpp"

#include <Bellows_AccumulateMap.hpp>

namespace Bench {
namespace {

template <class Integer>
void sum_by_key(View<Integer*> const& keys, Bellows::AccumulateMap<Integer, Integer> const& map) {
  using Emitter = typename Bellows::AccumulateMap<Integer, Integer>::emitter_type;
  Bellows::parallel_emit(
      "Bench::sum_by_key", Range(0, length(keys)), map,
      KOKKOS_LAMBDA(std::int64_t i, Emitter & emit) { emit(keys(i), Integer{1}); });
}

template <class Integer, Capacity capacity>
Result bellows_sums(KeySet set) {
  Exec const exec;
  auto const keys = make_keys<Integer>(set);
  Bellows::AccumulateMap<Integer, Integer> map(exec, "sums", set.space);
  Cost const cost = measure_filling(map, capacity, [&] { sum_by_key(keys, map); });
  auto const found = map.extract(exec);
  return upsert_result<Integer>(cost, set, length(found.keys),
                                total_weight(found.keys, found.values));
}

template <class Integer>
void add_sums(Catalogue& all) {
  constexpr int bytes = sizeof(Integer);
  all.add_each("sums", sum_sets(bytes), "bellows", bellows_sums<Integer, Capacity::reused>);
  all.add_each("sums", sum_sets(bytes), "bellows_from_zero",
               bellows_sums<Integer, Capacity::from_zero>);
  all.add_each("sweep/sums", swept_sum_sets(bytes), "bellows",
               bellows_sums<Integer, Capacity::reused>);
}

Suite const sums_suite([](Catalogue& all) {
  add_sums<int>(all);
  add_sums<std::int64_t>(all);
});

}  // namespace
}  // namespace Bench
