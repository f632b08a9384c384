#include "cuda/CubSort.hpp"
#include "problems/Keys.hpp"

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Emit.hpp>
#include <Kokkos_Sort.hpp>

namespace Bench {
namespace {

template <class Integer>
using Map = Bellows::AccumulateMap<Integer, Integer>;

// A full map, in which the value of each key is its rank.
template <class Integer>
Map<Integer> make_map(std::int64_t n) {
  Map<Integer> map(Exec(), "ranks", n);
  using Emitter = typename Map<Integer>::emitter_type;
  Bellows::parallel_emit(
      "Bench::fill", Range(0, n), map, KOKKOS_LAMBDA(std::int64_t rank, Emitter & emit) {
        emit(key_of_rank<Integer>(rank), static_cast<Integer>(rank));
      });
  return map;
}

template <class Integer>
Pairs<Integer> make_pairs(std::int64_t n) {
  return {View<Integer*>("keys", n), View<Integer*>("values", n)};
}

template <class Integer>
Result sorted_result(Cost const& cost, Pairs<Integer> const& pairs) {
  std::int64_t const n = length(pairs.keys);
  auto const is_in_place = KOKKOS_LAMBDA(std::int64_t k) {
    std::int64_t const rank = pairs.values(k);
    return rank >= 0 && rank < n && pairs.keys(k) == key_of_rank<Integer>(rank) &&
           (k == 0 || pairs.keys(k - 1) < pairs.keys(k));
  };
  check(all_of(n, is_in_place), "the keys ascend, and each has its own value");
  return {cost, n, 4 * n * bytes_of<Integer>};
}

template <class Integer>
Result bellows_sorted(std::int64_t n) {
  Map<Integer> const map = make_map<Integer>(n);
  Pairs<Integer> const out = make_pairs<Integer>(n);
  return sorted_result(measure([&] { map.extract(Exec(), out.keys, out.values, Bellows::sorted); }),
                       out);
}

template <class Integer>
Result kokkos_sorted(std::int64_t n) {
  Map<Integer> const map = make_map<Integer>(n);
  Pairs<Integer> const out = make_pairs<Integer>(n);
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
template <class Integer>
Result cub_sorted(std::int64_t n) {
  Map<Integer> const map = make_map<Integer>(n);
  Pairs<Integer> const unsorted = make_pairs<Integer>(n);
  Pairs<Integer> const out = make_pairs<Integer>(n);
  Action const sort = cub_pair_sort(unsorted, out);
  Cost const cost = measure([&] {
    map.extract(Exec(), unsorted.keys, unsorted.values);
    sort();
  });
  return sorted_result(cost, out);
}
#endif

template <class Integer>
void add_sorted(Catalogue& all, std::string const& input, std::int64_t keys) {
  all.add("sorted/" + input + "/bellows", bellows_sorted<Integer>, keys);
  all.add("sorted/" + input + "/kokkos", kokkos_sorted<Integer>, keys);
#if BENCH_HAS_CUB
  all.add("sorted/" + input + "/cub", cub_sorted<Integer>, keys);
#endif
}

Suite const sorted_suite([](Catalogue& all) {
  add_sorted<std::int64_t>(all, "hashed", scaled(25));
  add_sorted<int>(all, "narrow", scaled(24));
});

}  // namespace
}  // namespace Bench
