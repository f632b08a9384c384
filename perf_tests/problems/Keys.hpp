// The input of the maps, and the check of their results.
#pragma once

#include "../harness/Device.hpp"
#include "../harness/Harness.hpp"

#include <Kokkos_UnorderedMap.hpp>

#include <cmath>

namespace Bench {

// A stream of ranks below `space`: uniform, or skewed so that each power of two is as likely.
struct KeySet {
  std::int64_t items;
  std::int64_t space;
  bool skewed = false;

  KOKKOS_FUNCTION std::int64_t rank(std::int64_t i) const {
    if (!skewed) return uniform(i, space);
    double const u = static_cast<double>(uniform(i, 1 << 30)) / (1 << 30);
    return static_cast<std::int64_t>(exp2(u * log2(static_cast<double>(space))));
  }
};

Named<KeySet> upsert_sets();
Named<KeySet> lookup_sets();

// For integers of this width: 10^8 uniform updates, and then all numbers of keys with both skews.
Named<KeySet> sum_sets(int key_bytes);
Named<KeySet> swept_sum_sets(int key_bytes);

// Different ranks have different keys.
template <class Integer = std::int64_t>
KOKKOS_FUNCTION Integer key_of_rank(std::int64_t rank) {
  if constexpr (sizeof(Integer) == 8) {
    return static_cast<Integer>(hash(rank));
  } else {
    std::uint32_t const spread = static_cast<std::uint32_t>(rank) * 0x9e3779b1U;
    return static_cast<Integer>((spread ^ spread >> 15) * 0x85ebca6bU);
  }
}

// Summed over a map, this does not depend on how the additions to each key were grouped.
KOKKOS_INLINE_FUNCTION std::uint64_t weigh(std::int64_t key, std::int64_t value) {
  return hash(key) * static_cast<std::uint64_t>(value);
}

template <class Integer>
struct WeighEntry {
  Integer const* keys;
  Integer const* values;
  KOKKOS_FUNCTION std::uint64_t operator()(std::int64_t i) const {
    return weigh(keys[i], values[i]);
  }
};

template <class Column>
std::uint64_t total_weight(Column const& keys, Column const& values) {
  return sum_over(length(keys),
                  WeighEntry<typename Column::value_type>{keys.data(), values.data()});
}

// The baseline's upsert.
template <class Key>
KOKKOS_FUNCTION void add_one(Kokkos::UnorderedMap<Key, std::int64_t, Exec> const& map,
                             Key const& key) {
#if BENCH_HAS_MAP_ATOMIC_ADD
  using Values = Kokkos::View<std::int64_t*, Exec>;
  map.insert(key, 1, Kokkos::UnorderedMapInsertOpTypes<Values, std::uint32_t>::AtomicAdd());
#else
  auto const place = map.insert(key, 1);
  if (place.existing()) Kokkos::atomic_add(&map.value_at(place.index()), std::int64_t{1});
#endif
}

template <class Integer = std::int64_t>
View<Integer*> make_keys(KeySet const& set);

// Checks a map of `size` keys and the given total weight, made by adding 1 for each key of the set.
template <class Integer = std::int64_t>
Result upsert_result(Cost const& cost, KeySet const& set, std::int64_t size, std::uint64_t weight);

// The sum of rank + 1 over the items whose rank is in the lower half of the space.
std::uint64_t sum_of_lower_ranks(KeySet const& set);

}  // namespace Bench
