// Compares a map of any types with a std::map. Each map type is slow to compile, so one covers a
// kind of key, a kind of value and an operation at once.
#pragma once

#include <Bellows_AccumulateMap.hpp>

#include <map>

#include "Updates.hpp"

namespace BellowsTest {

namespace Op = Bellows::Op;

// A kind derives from this, and numbers its keys in ascending order from 0 to below `most_keys`:
// `key(number, noise)`, where `noise` differs between updates of one key, and `number(key)`.
template <class K, class V, class Operation, int64_t MostKeys = 1 << 20>
struct MapKind {
  using Key = K;
  using Value = V;
  using Combine = Operation;
  using Traits = Bellows::KeyTraits<K>;
  static constexpr int64_t most_keys = MostKeys;
};

template <class Kind>
using MapFor = Bellows::AccumulateMap<typename Kind::Key, typename Kind::Value,
                                      typename Kind::Combine, Space, typename Kind::Traits>;

template <class Value, class Combine>
Value combine_serially(Value const& a, Value const& b) {
  if constexpr (std::is_same_v<Combine, Op::Min>)
    return std::min(a, b);
  else if constexpr (std::is_same_v<Combine, Op::Max>)
    return std::max(a, b);
  else if constexpr (std::is_same_v<Combine, Op::Sum>)
    return static_cast<Value>(a + b);
  else
    return Combine()(a, b);
}

// Emits `n` seeded updates of at most `distinct` keys, twice, and compares with a std::map.
template <class Kind>
testing::AssertionResult matches_std_map(int64_t n, int64_t distinct, int64_t seed,
                                         Exec const& exec = {}, int64_t capacity = 0) {
  using Value = typename Kind::Value;
  MapFor<Kind> map(exec, "subject", capacity);
  std::map<int64_t, Value> reference;
  for (int64_t const call : {0, 1}) {
    auto const numbers = random_ints(n, std::min(distinct, Kind::most_keys), 4 * seed + call);
    auto const draws = random_ints(n, 201, 4 * seed + call + 2);
    auto const values = tabulate(n, [&](int64_t i) { return Value(draws[i] - 100); });
    emit_updates(map, tabulate(n, [&](int64_t i) { return Kind::key(numbers[i], draws[i]); }),
                 values, exec);
    for (int64_t i = 0; i < n; ++i) {
      auto const [entry, is_new] = reference.emplace(numbers[i], values[i]);
      if (!is_new)
        entry->second = combine_serially<Value, typename Kind::Combine>(entry->second, values[i]);
    }
  }
  auto const extracted = map.extract(exec, Bellows::sorted);
  // Before Kokkos 4.4, a View of arrays counts their elements in its size.
  std::vector<typename Kind::Key> keys(extracted.keys.extent(0));
  copy_to_host(exec, keys.data(), extracted.keys.data(), keys.size() * sizeof keys[0]);
  auto const values = to_host(extracted.values, exec);
  using Entry = std::pair<int64_t, Value>;
  return same(tabulate(length(keys),
                       [&](int64_t i) { return Entry(Kind::number(keys[i]), values.at(i)); }),
              std::vector<Entry>(reference.begin(), reference.end()))
         << " (" << n << " updates of " << distinct << " keys, seed " << seed << ")";
}

template <class Kind>
void expect_hot_and_distinct_keys_to_match() {
  for_each_tuning([] {
    for (int64_t const distinct : sample({1, 40, 5000}, 2)) {
      ASSERT_TRUE(matches_std_map<Kind>(sized(10000, 1000), distinct, distinct));
    }
  });
}

}  // namespace BellowsTest
