#include "Keys.hpp"

namespace Bench {

Named<KeySet> upsert_sets() {
  return {{"hot", {scaled(27), 256}},
          {"medium", {scaled(27), scaled(20)}},
          {"large", {scaled(27), scaled(25)}},
          {"skewed", {scaled(27), scaled(24), true}}};
}

Named<KeySet> lookup_sets() {
  return {{"medium", {scaled(27), scaled(21)}}, {"large", {scaled(27), scaled(26)}}};
}

View<std::int64_t*> make_keys(KeySet const& set) {
  View<std::int64_t*> keys("keys", set.items);
  Kokkos::parallel_for(
      "Bench::make_keys", Range(0, set.items),
      KOKKOS_LAMBDA(std::int64_t i) { keys(i) = key_of_rank(set.rank(i)); });
  return keys;
}

Result upsert_result(Cost const& cost, KeySet const& set, std::int64_t size, std::uint64_t weight) {
  View<bool*> const seen("seen", set.space);
  std::uint64_t const expected_weight = sum_over(
      set.items, KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const rank = set.rank(i);
        if (!seen(rank)) seen(rank) = true;
        return weigh(key_of_rank(rank), 1);
      });
  check(size == count_if(set.space, seen), "the map holds each key once");
  check(weight == expected_weight, "each key's value is its number of upserts");
  return {cost, set.items, (set.items + 2 * size) * bytes_of<std::int64_t>};
}

std::uint64_t sum_of_lower_ranks(KeySet const& set) {
  return sum_over(
      set.items,
      KOKKOS_LAMBDA(std::int64_t i) { return set.rank(i) < set.space / 2 ? set.rank(i) + 1 : 0; });
}

}  // namespace Bench
