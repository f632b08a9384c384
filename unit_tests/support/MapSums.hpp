// What a map must do with sums at the edge of their type, however the values reach it.
#pragma once

#include <Bellows_AccumulateMap.hpp>

#include <limits>
#include <map>

#include "Updates.hpp"

namespace BellowsTest {

template <class Key, class Value, class Operation = Bellows::Op::Sum>
using MapOf = Bellows::AccumulateMap<Key, Value, Operation, Space>;

// The values, in the order of their keys.
template <class Container>
std::vector<typename Container::value_type> values_by_key(Container const& map) {
  auto const extracted = map.extract(Exec());
  auto const keys = to_host(extracted.keys);
  auto const values = to_host(extracted.values);
  std::multimap<typename Container::key_type, typename Container::value_type> entries;
  for (std::size_t k = 0; k < keys.size(); ++k) entries.emplace(keys[k], values.at(k));
  std::vector<typename Container::value_type> ordered;
  for (auto const& entry : entries) ordered.push_back(entry.second);
  return ordered;
}

template <class Container>
class SumLimits {
 public:
  using Key = typename Container::key_type;
  using Value = typename Container::value_type;
  using Values = std::vector<Value>;
  using Feed = void (*)(Container&, std::vector<Key> const&, Values const&, Exec const&);
  static constexpr int64_t other_keys = 300;

  SumLimits(Feed feed, int64_t capacity) : feed_(feed), capacity_(capacity) {}

  void check() const {
    for_each_tuning([&] {
      totals_outside_throw();
      totals_inside_are_right();
    });
    a_later_call_may_bring_the_total_back();
  }

 private:
  static constexpr Value top = std::numeric_limits<Value>::max();
  static constexpr Value big = top / 10 * 9;

  // Gives key 0 the `first` values and key 1 the `second`, spread among a 7 for each other key.
  void add(Container& map, Values const& first, Values const& second = {}) const {
    std::vector<Key> keys;
    Values values;
    auto const put = [&](int64_t key, Values const& all, int64_t step) {
      int64_t const n = length(all);
      for (int64_t k = step * n / other_keys; k < (step + 1) * n / other_keys; ++k) {
        keys.push_back(Key(key));
        values.push_back(all[k]);
      }
    };
    Values const sevens(other_keys, 7);
    for (int64_t step = 0; step < other_keys; ++step) {
      put(0, first, step);
      put(1, second, step);
      put(2 + step, sevens, step);
    }
    feed_(map, keys, values, Exec());
  }

  testing::AssertionResult overflows(Container& map, Values const& first,
                                     Values const& second = {}) const {
    return throws_error(
        [&] {
          add(map, first, second);
          map.size(Exec());
        },
        {"subject", "sum"});
  }

  static Values before_the_others(Values values, Value other) {
    values.insert(values.end(), other_keys, other);
    return values;
  }

  void totals_outside_throw() const {
    // The last two wrap to exactly zero.
    for (Values const& values : sample({Values{big, big}, Values{-top, -2}, Values(4, top / 2 + 1),
                                        Values(512, top / 256 + 1)})) {
      Container map(Exec(), "subject", capacity_);
      EXPECT_TRUE(overflows(map, values)) << values.size() << " values";
      EXPECT_TRUE(throws_error([&] { map.extract(Exec()); }, {"subject"}));
      map.clear(Exec());
      add(map, {big});
      EXPECT_TRUE(same(values_by_key(map), before_the_others({big}, 7)));
    }
    Container map(Exec(), "subject", capacity_);
    EXPECT_TRUE(overflows(map, {big, big}, {-big, -big})) << "the errors of two keys cancelled";
  }

  void totals_inside_are_right() const {
    Values there_and_back(200, big);
    there_and_back.insert(there_and_back.end(), 200, -big);
    there_and_back.push_back(top);
    Container map(Exec(), "subject", capacity_);
    add(map, there_and_back, {-top, -top, top, -1});
    EXPECT_TRUE(same(values_by_key(map), before_the_others({top, -top - 1}, 7)));
  }

  void a_later_call_may_bring_the_total_back() const {
    Container map(Exec(), "subject", capacity_);
    add(map, {big});
    EXPECT_TRUE(overflows(map, {big}));
    add(map, {-big, 1});
    EXPECT_TRUE(same(values_by_key(map), before_the_others({big + 1}, 21)));
  }

  Feed feed_;
  int64_t capacity_;
};

}  // namespace BellowsTest
