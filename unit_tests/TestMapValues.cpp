// AccumulateMap with values at the edges of their types, in each kind of bucket.
#include "Extremes.hpp"
#include "MapSums.hpp"
#include "Splitting.hpp"

namespace BellowsTest::MapValuesTests {
namespace {

namespace Op = Bellows::Op;

template <class Container>
struct UpsertUpdates {
  typename Container::ref_type map;
  View<typename Container::key_type*> keys;
  View<typename Container::value_type*> values;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if (!map.try_upsert(keys(i), values(i))) Kokkos::abort("the map refused a key");
  }
};

template <class Container, class Key, class Value>
void upsert_updates(Container& map, std::vector<Key> const& keys, std::vector<Value> const& values,
                    Exec const& exec) {
  Kokkos::parallel_for(
      own_label, Range(exec, 0, length(keys)),
      UpsertUpdates<Container>{map.ref(), to_device(keys, exec), to_device(values, exec)});
}

template <class Container>
class MapValuesOf : public testing::Test {};
// A narrow key takes a lock-free bucket, and a wide one a bucket with a state word.
using SignedSumMaps = testing::Types<MapOf<int, int>, MapOf<int64_t, int64_t>,
                                     MapOf<TwelveBytes, int>, MapOf<TwelveBytes, int64_t>>;
TYPED_TEST_SUITE(MapValuesOf, SignedSumMaps, );

TYPED_TEST(MapValuesOf, AnEmittedSumThrowsOnlyIfItEndsOutsideItsType) {
  SumLimits<TypeParam>(emit_updates, 0).check();
}

TYPED_TEST(MapValuesOf, AnUpsertedSumThrowsOnlyIfItEndsOutsideItsType) {
  SumLimits<TypeParam>(upsert_updates, 1000).check();
}

// The first items each bring a key of their own, and so fill the teams' tables.
struct EmitOnes {
  int64_t cold_items;

  KOKKOS_FUNCTION void operator()(int64_t i, MapOf<int, float>::emitter_type& emit) const {
    emit(i < cold_items ? static_cast<int>(i + 1) : 0, 1.0F);
  }
};

// A float cannot count beyond 2^24 by ones. Under --quick the sum starts beyond that.
TEST(MapValues, AHotFloatSumDoesNotStall) {
  int64_t const ones = sized(20000000, 40000);
  float const start = 20000000.0F - static_cast<float>(ones);
  for (int64_t const cold_items : {0, 20000}) {
    MapOf<int, float> map(Exec(), "subject", 30000);
    upsert_updates(map, std::vector<int>{0}, std::vector<float>{start}, Exec());
    Bellows::parallel_emit("ones", Range(0, cold_items + ones), map, EmitOnes{cold_items});
    // Each team's share is rounded once.
    bool const is_exact = cold_items == 0 && Exec().concurrency() == 1;
    EXPECT_NEAR(values_by_key(map).front(), 2e7, is_exact ? 0 : 2000);
  }
}

// The parts of the smaller map fit the tables that absorb them.
TEST(MapValues, AHotFloatSumDoesNotStallInALog) {
  BELLOWS_SKIP_WITHOUT_WARPS();
  Splitting const overrides(1 << 16);
  for (int64_t const capacity : {100, 16384}) {
    MapOf<int, float> map(Exec(), "subject", capacity);
    upsert_updates(map, std::vector<int>{0}, std::vector<float>{2e7F}, Exec());
    auto const keys = tabulate(
        40000, [=](int64_t i) { return static_cast<int>(i < 20000 ? 1 + i % (capacity - 1) : 0); });
    EXPECT_GE(logs([&] { emit_updates(map, keys, std::vector<float>(keys.size(), 1)); }), 1);
    EXPECT_NEAR(values_by_key(map).front(), 2e7 + 20000, 200);
  }
}

TEST(MapValues, UnsignedSumsWrap) {
  MapOf<int, std::uint32_t> map(Exec(), "subject");
  std::vector<int> const keys(1000, 5);
  std::vector<std::uint32_t> const values(1000, 4000000000U);
  emit_updates(map, keys, values);
  upsert_updates(map, keys, values, Exec());
  EXPECT_TRUE(same(values_by_key(map), {2000 * 4000000000U}));
}

// Each sequence of awkward numbers has a key of its own.
template <class Key, class T, class Operation>
void expect_extremes(typename SumLimits<MapOf<Key, T, Operation>>::Feed feed, bool grows) {
  auto const all = extremes<T>();
  std::vector<Key> keys;
  std::vector<T> values;
  for (int64_t k = 0; k < length(all); ++k) {
    keys.insert(keys.end(), all[k].values.size(), Key(k));
    values.insert(values.end(), all[k].values.begin(), all[k].values.end());
  }
  for_each_tuning([&] {
    MapOf<Key, T, Operation> map(Exec(), "subject", grows ? 0 : length(all));
    feed(map, keys, values, Exec());
    auto const results = values_by_key(map);
    ASSERT_EQ(results.size(), all.size());
    for (int64_t k = 0; k < length(all); ++k) {
      T const expected = std::is_same_v<Operation, Op::Min> ? all[k].min : all[k].max;
      // A bucket with a state word keeps a key's only value as it is, and so a NaN's sign.
      if (std::isnan(expected) && std::isnan(results[k])) continue;
      ASSERT_TRUE(identical(results[k], expected)) << testing::PrintToString(all[k].values);
    }
  });
}

TEST(MapValues, MinAndMaxSkipNaNsAndOrderZerosInLockFreeBuckets) {
  expect_extremes<int, float, Op::Min>(emit_updates, true);
  expect_extremes<int, float, Op::Min>(upsert_updates, false);
  expect_extremes<int, double, Op::Max>(upsert_updates, false);
}

TEST(MapValues, MinAndMaxSkipNaNsAndOrderZerosBehindAStateWord) {
  expect_extremes<TwelveBytes, double, Op::Max>(emit_updates, true);
  expect_extremes<TwelveBytes, double, Op::Max>(upsert_updates, false);
  expect_extremes<TwelveBytes, float, Op::Min>(upsert_updates, false);
}

TEST(MapValues, ExtractThrowsIfTheKeysAndTheValuesOverlap) {
  MapOf<int, int> map(Exec(), "subject");
  emit_updates(map, std::vector<int>{1, 2, 3}, std::vector<int>{10, 20, 30});
  auto const memory = filled(9, 0);
  auto const three_from = [&](int first) {
    return View<int*>(memory, std::pair(first, first + 3));
  };
  for (int const first : {1, 3, 5}) {
    EXPECT_TRUE(throws_error([&] { map.extract(Exec(), three_from(3), three_from(first)); },
                             {"subject", "overlap"}));
  }
  EXPECT_TRUE(holds(memory, std::vector<int>(9, 0)));
  EXPECT_EQ(map.extract(Exec(), three_from(3), three_from(6)).get(Exec()), 3);
  EXPECT_TRUE(same(in_order(to_host(memory)), {0, 0, 0, 1, 2, 3, 10, 20, 30}));
}

}  // namespace
}  // namespace BellowsTest::MapValuesTests
