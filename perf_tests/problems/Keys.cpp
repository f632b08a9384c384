#include "Keys.hpp"

#include <algorithm>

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

Named<KeySet> sum_sets(int key_bytes) {
  auto const at_size = [](std::int64_t n) {
    return std::max<std::int64_t>(n * scaled(27) >> 27, 1);
  };
  std::string const width = std::to_string(key_bytes) + "B_";
  std::int64_t const updates = at_size(100'000'000);
  return {{width + "few", {updates, at_size(5000)}},
          {width + "some", {updates, at_size(300'000)}},
          {width + "many", {updates, at_size(20'000'000)}}};
}

Named<KeySet> swept_sum_sets(int key_bytes) {
  Named<KeySet> sets;
  for (int bits = 4; bits <= settings().size - 2; bits += 2) {
    for (bool const skewed : {false, true}) {
      sets[std::to_string(key_bytes) + (skewed ? "B/skewed/2^" : "B/uniform/2^") +
           std::to_string(bits)] = {scaled(27), std::int64_t{1} << bits, skewed};
    }
  }
  return sets;
}

template <class Integer>
View<Integer*> make_keys(KeySet const& set) {
  View<Integer*> keys("keys", set.items);
  Kokkos::parallel_for(
      "Bench::make_keys", Range(0, set.items),
      KOKKOS_LAMBDA(std::int64_t i) { keys(i) = key_of_rank<Integer>(set.rank(i)); });
  return keys;
}

template <class Integer>
Result upsert_result(Cost const& cost, KeySet const& set, std::int64_t size, std::uint64_t weight) {
  View<bool*> const seen("seen", set.space);
  std::uint64_t const expected_weight = sum_over(
      set.items, KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t const rank = set.rank(i);
        if (!seen(rank)) seen(rank) = true;
        return weigh(key_of_rank<Integer>(rank), 1);
      });
  check(size == count_if(set.space, seen), "the map holds each key once");
  check(weight == expected_weight, "each key's value is its number of upserts");
  return {cost, set.items, (set.items + 2 * size) * bytes_of<Integer>};
}

template View<int*> make_keys<int>(KeySet const&);
template View<std::int64_t*> make_keys<std::int64_t>(KeySet const&);
template Result upsert_result<int>(Cost const&, KeySet const&, std::int64_t, std::uint64_t);
template Result upsert_result<std::int64_t>(Cost const&, KeySet const&, std::int64_t,
                                            std::uint64_t);

std::uint64_t sum_of_lower_ranks(KeySet const& set) {
  return sum_over(
      set.items,
      KOKKOS_LAMBDA(std::int64_t i) { return set.rank(i) < set.space / 2 ? set.rank(i) + 1 : 0; });
}

}  // namespace Bench
