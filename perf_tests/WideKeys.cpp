// Upserts whose keys are arrays of several words.
#include "harness/Memory.hpp"
#include "problems/Keys.hpp"

#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Emit.hpp>
#include <Kokkos_UnorderedMap.hpp>

namespace Bench {
namespace {

using std::int64_t;

// The first word is the narrow key, and the others are hashes of it.
template <std::size_t N>
struct WideKey {
  int64_t words[N];
};

template <std::size_t N>
View<WideKey<N>*> make_wide_keys(KeySet const& set) {
  View<WideKey<N>*> keys("keys", set.items);
  Kokkos::parallel_for(
      "Bench::make_wide_keys", Range(0, set.items), KOKKOS_LAMBDA(int64_t i) {
        int64_t word = set.rank(i);
        for (int64_t& of_key : keys(i).words) of_key = word = key_of_rank(word);
      });
  return keys;
}

template <std::size_t N>
Result bellows_wide(KeySet set) {
  using Map = Bellows::AccumulateMap<WideKey<N>, int64_t>;
  Exec const exec;
  auto const keys = make_wide_keys<N>(set);
  Map map(exec, "counts", set.space);
  auto const count = KOKKOS_LAMBDA(int64_t i, typename Map::emitter_type & emit) {
    emit(keys(i), 1);
  };
  Cost const cost = measure_filling(map, Capacity::reused, [&] {
    Bellows::parallel_emit("Bench::upsert", Range(0, set.items), map, count);
  });
  auto const found = map.extract(exec);
  auto const weight = KOKKOS_LAMBDA(int64_t k) {
    return weigh(found.keys(k).words[0], found.values(k));
  };
  return upsert_result(cost, set, length(found.keys), sum_over(length(found.keys), weight));
}

template <std::size_t N>
Result kokkos_wide(KeySet set) {
  auto const keys = make_wide_keys<N>(set);
  Kokkos::UnorderedMap<WideKey<N>, int64_t, Exec> map(2 * set.space);
  auto const count = KOKKOS_LAMBDA(int i) { add_one(map, keys(i)); };
  Cost const cost = measure([&] {
    map.clear();
    Kokkos::parallel_for("Bench::insert", Range(0, set.items), count);
  });
  auto const weight = KOKKOS_LAMBDA(int64_t slot) {
    return map.valid_at(slot) ? weigh(map.key_at(slot).words[0], map.value_at(slot)) : 0;
  };
  return upsert_result(cost, set, map.size(), sum_over(map.capacity(), weight));
}

Suite const wide_keys_suite([](Catalogue& all) {
  KeySet const set{scaled(24), scaled(20)};
  all.add("wide_keys/16B/bellows", bellows_wide<2>, set);
  all.add("wide_keys/16B/kokkos", kokkos_wide<2>, set);
  all.add("wide_keys/32B/bellows", bellows_wide<4>, set);
  all.add("wide_keys/32B/kokkos", kokkos_wide<4>, set);
});

}  // namespace
}  // namespace Bench
