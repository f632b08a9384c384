#include "cuda/CubSort.hpp"
#include "problems/Keys.hpp"

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Emit.hpp>
#include <Kokkos_Sort.hpp>

namespace Bench {
namespace {

using Map = Bellows::AccumulateMap<std::int64_t, std::int64_t>;

// A full map, in which the value of each key is its rank.
Map make_map(std::int64_t n) {
  Map map(Exec(), "ranks", n);
  Bellows::parallel_emit(
      "Bench::fill", Range(0, n), map, KOKKOS_LAMBDA(std::int64_t rank, Map::emitter_type & emit) {
        emit(key_of_rank(rank), rank);
      });
  return map;
}

Pairs make_pairs(std::int64_t n) {
  return {View<std::int64_t*>("keys", n), View<std::int64_t*>("values", n)};
}

Result sorted_result(Cost const& cost, Pairs const& pairs) {
  std::int64_t const n = length(pairs.keys);
  auto const is_in_place = KOKKOS_LAMBDA(std::int64_t k) {
    std::int64_t const rank = pairs.values(k);
    return rank >= 0 && rank < n && pairs.keys(k) == key_of_rank(rank) &&
           (k == 0 || pairs.keys(k - 1) < pairs.keys(k));
  };
  check(all_of(n, is_in_place), "the keys ascend, and each has its own value");
  return {cost, n, 4 * n * bytes_of<std::int64_t>};
}

Result bellows_sorted(std::int64_t n) {
  Map const map = make_map(n);
  Pairs const out = make_pairs(n);
  return sorted_result(measure([&] { map.extract(Exec(), out.keys, out.values, Bellows::sorted); }),
                       out);
}

Result kokkos_sorted(std::int64_t n) {
  Map const map = make_map(n);
  Pairs const out = make_pairs(n);
  auto const ref = map.ref();
  auto const look_up = KOKKOS_LAMBDA(std::int64_t k) { out.values(k) = *ref.find(out.keys(k)); };
  Cost const cost = measure([&] {
    map.extract(Exec(), out.keys, out.values);
    Kokkos::sort(out.keys);
    Kokkos::parallel_for("Bench::look_up", Range(0, n), look_up);
  });
  return sorted_result(cost, out);
}

#if BENCH_HAS_CUB
Result cub_sorted(std::int64_t n) {
  Map const map = make_map(n);
  Pairs const unsorted = make_pairs(n);
  Pairs const out = make_pairs(n);
  Action const sort = cub_pair_sort(unsorted, out);
  Cost const cost = measure([&] {
    map.extract(Exec(), unsorted.keys, unsorted.values);
    sort();
  });
  return sorted_result(cost, out);
}
#endif

Suite const sorted_suite([](Catalogue& all) {
  all.add("sorted/hashed/bellows", bellows_sorted, scaled(25));
  all.add("sorted/hashed/kokkos", kokkos_sorted, scaled(25));
#if BENCH_HAS_CUB
  all.add("sorted/hashed/cub", cub_sorted, scaled(25));
#endif
});

}  // namespace
}  // namespace Bench
