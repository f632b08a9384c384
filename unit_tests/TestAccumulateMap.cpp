#include <Bellows_AccumulateMap.hpp>

#include <algorithm>
#include <limits>

#include "Checked.hpp"
#include "Observe.hpp"
#include "Updates.hpp"

namespace BellowsTest::AccumulateMapTests {
namespace {

using Numbers = std::vector<int64_t>;

Numbers sequence(int64_t n, int64_t first = 0, int64_t step = 1) {
  return tabulate(n, [=](int64_t i) { return first + i * step; });
}

Numbers random_keys(int64_t n, int64_t distinct, int64_t seed) {
  return tabulate(n, [=](int64_t i) { return scramble_below(seed * n + i, distinct) * 1000003; });
}

// Returns 1 for each update that the map accepted and 0 for each that it refused.
std::vector<int> upsert(Map::ref_type const& map, Numbers const& keys, Numbers const& values,
                        Exec const& exec = {}) {
  auto const key = to_device(keys, exec);
  auto const value = to_device(values, exec);
  auto const accepted = uninitialised<int*>(keys.size());
  Kokkos::parallel_for(
      own_label, Range(exec, 0, length(keys)),
      KOKKOS_LAMBDA(int64_t i) { accepted(i) = map.try_upsert(key(i), value(i)) ? 1 : 0; });
  return to_host(accepted, exec);
}

// The value of each key: `absent` if find and contains agree that it is, else `confused`.
constexpr int64_t absent = -1;
constexpr int64_t confused = -2;
Numbers find(Map::ref_type const& map, Numbers const& keys) {
  auto const key = to_device(keys);
  Kokkos::parallel_for(
      own_label, Range(0, length(keys)), KOKKOS_LAMBDA(int64_t i) {
        auto const* const value = map.find(key(i));
        bool const agree = map.contains(key(i)) == (value != nullptr);
        key(i) = !agree ? int64_t{confused} : value == nullptr ? int64_t{absent} : *value;
      });
  return to_host(key);
}

Numbers index_of(Map::ref_type const& map, Numbers const& keys) {
  auto const key = to_device(keys);
  Kokkos::parallel_for(
      own_label, Range(0, length(keys)),
      KOKKOS_LAMBDA(int64_t i) { key(i) = map.index_of(key(i)); });
  return to_host(key);
}

// A map in which each key has the value of its position in `keys`.
Map map_of(Numbers const& keys) {
  Map map(Exec(), "subject");
  emit_updates(map, keys, sequence(length(keys)));
  return map;
}

TEST(AccumulateMap, CountsEachKeyFromCapacityZero) {
  Map map(Exec(), "subject");
  emit_updates(map, tabulate(10000, [](int64_t i) { return i % 100; }), Numbers(10000, 1));
  auto const extracted = map.extract(Exec(), Bellows::sorted);
  EXPECT_TRUE(holds(extracted.keys, sequence(100)));
  EXPECT_TRUE(holds(extracted.values, Numbers(100, 100)));
}

TEST(AccumulateMap, CombinesHotAndDistinctKeys) {
  for_each_tuning([] {
    for (Contract const contract : all_contracts) {
      for (int64_t const num_keys : sample({1, 2, 256, 3000, 100000})) {
        Job job(random_ints(sized(30000, 3000), 4, num_keys), contract);
        job.num_keys = num_keys;
        Checked<Map> subject;
        ASSERT_TRUE(subject.emits(job));
        ASSERT_TRUE(subject.emits(job));
      }
    }
  });
}

TEST(AccumulateMap, DoesNotGrowForKeysThatItHolds) {
  for (Contract const contract : all_contracts) {
    Job job(std::vector<int>(sized(100000, 5000), 2), contract);
    job.num_keys = 64;
    Checked<Map> subject(64);
    int64_t const capacity = subject->capacity();
    EXPECT_TRUE(subject.emits(job));
    EXPECT_EQ(subject->capacity(), capacity);
    EXPECT_TRUE(subject.ran_between(1, 1));
  }
}

// Doubling would take six tables or more.
TEST(AccumulateMap, GrowsInFewStepsWhileKeysStayNew) {
  ScopedOverrides const overrides;
  overrides->teams = 1;
  overrides->stage_values = 8;
  int64_t const n = sized(1000000, 200000);
  for (auto const& keys : {sequence(n), random_keys(n, n / 3, 1)}) {
    Map map(Exec(), "subject", n / 128);
    auto const labels = observe([&] { emit_updates(map, keys, keys); }).allocations;
    EXPECT_LE(std::count(labels.begin(), labels.end(), "subject"), 5);
    EXPECT_LE(map.capacity(), 2 * map.size(Exec()));
  }
}

// A growth holds two tables at once. Doubling a nearly full-sized one would peak at three times the
// contents, which some of these sizes would meet.
TEST(AccumulateMap, MakesItsLastGrowthEarly) {
  if (options().quick) GTEST_SKIP() << "a prediction needs many keys";
  ScopedOverrides const overrides;
  overrides->teams = 1;
  overrides->stage_values = 8;
  constexpr int64_t bytes_per_key = 32;
  for (int64_t n = 200000; n < 1400000; n += n / 4) {
    auto const keys = sequence(n);
    Map map(Exec(), "subject", 2000);
    int64_t most = 0;
    overrides->before_allocation = [&](std::string const& label, int64_t bytes) {
      if (label == "subject") most = std::max(most, map.capacity() + bytes / bytes_per_key);
    };
    emit_updates(map, keys, keys);
    overrides->before_allocation = {};
    EXPECT_EQ(map.size(Exec()), n);
    EXPECT_LE(most, n + 3 * n / 4) << n << " keys";
  }
}

TEST(AccumulateMap, DoublesWhenThePredictedTableDoesNotFit) {
  ScopedOverrides const overrides;
  overrides->teams = 1;
  overrides->stage_values = 8;
  auto const keys = sequence(200000);
  Map map(Exec(), "subject", length(keys) / 64);
  constexpr int64_t bytes_per_key = 32;
  int refusals = 0;
  overrides->before_allocation = [&](std::string const& label, int64_t bytes) {
    if (label != "subject" || bytes <= 3 * bytes_per_key * map.capacity()) return;
    ++refusals;
    throw std::bad_alloc();
  };
  auto const labels = observe([&] { emit_updates(map, keys, keys); }).allocations;
  EXPECT_GT(refusals, 0);
  EXPECT_LE(std::count(labels.begin(), labels.end(), "subject"), 6);
  EXPECT_EQ(map.size(Exec()), length(keys));
}

TEST(AccumulateMap, WhenFullUpdatesPresentKeysAndRefusesNewOnes) {
  Exec const exec;
  Map map(exec, "subject", 10);
  int64_t const n = map.capacity();
  ASSERT_TRUE(same(upsert(map.ref(), sequence(n), Numbers(n, 1)), std::vector<int>(n, 1)));
  EXPECT_TRUE(same(find(map.ref(), {n}), {absent}));
  EXPECT_TRUE(same(upsert(map.ref(), {3, n}, {10, 10}), {1, 0}));
  EXPECT_TRUE(same(find(map.ref(), {2, 3, n}), {1, 11, absent}));
  EXPECT_EQ(map.size(exec), n);
  EXPECT_EQ(map.dropped(exec), 1);
  map.clear(exec);
  EXPECT_EQ(map.dropped(exec), 0);
  EXPECT_TRUE(same(find(map.ref(), {3}), {absent}));
}

TEST(AccumulateMap, AtCapacityZeroFindsAndTakesNothing) {
  Map map(Exec(), "subject");
  EXPECT_TRUE(same(find(map.ref(), {0, -1, 5}), Numbers(3, absent)));
  EXPECT_TRUE(same(upsert(map.ref(), {0, -1, 5}, {1, 1, 1}), {0, 0, 0}));
  EXPECT_EQ(map.dropped(Exec()), 3);
}

TEST(AccumulateMap, KeepsValuesThroughGrowth) {
  Map map(Exec(), "subject", 1);
  upsert(map.ref(), {1}, {2});
  map.reserve(Exec(), 10000);
  upsert(map.ref(), {1, 2}, {3, 4});
  EXPECT_TRUE(same(contents(Exec(), map), {{1, 5}, {2, 4}}));
}

TEST(AccumulateMap, ReservesNoKey) {
  using Limits = std::numeric_limits<int64_t>;
  Numbers const keys{Limits::min(),     Limits::min() + 1, -2, -1, 0, 1,
                     Limits::max() - 1, Limits::max()};
  EXPECT_TRUE(same(find(map_of({7}).ref(), keys), Numbers(8, absent)));
  Map map = map_of(keys);
  map.reserve(Exec(), 5000);
  EXPECT_EQ(map.size(Exec()), 8);
  EXPECT_TRUE(same(find(map.ref(), keys), sequence(8)));
  auto const extracted = map.extract(Exec(), Bellows::sorted);
  EXPECT_TRUE(holds(extracted.keys, keys));
  EXPECT_TRUE(same(index_of(map.ref(), keys), sequence(8)));
  map.clear(Exec());
  EXPECT_TRUE(same(find(map.ref(), keys), Numbers(8, absent)));
}

TEST(AccumulateMap, IndexOfIsThePositionInEitherExtract) {
  for_each_tuning([] {
    for (int64_t const n : sample(boundary_sizes())) {
      SCOPED_TRACE(std::to_string(n) + " keys");
      Numbers const keys = sequence(n, n * 500, -1001);
      Map map = map_of(keys);
      Numbers const unordered = to_host(map.extract(Exec()).keys);
      ASSERT_TRUE(same(index_of(map.ref(), unordered), sequence(n)));
      auto const ordered = map.extract(Exec(), Bellows::sorted);
      ASSERT_TRUE(holds(ordered.keys, in_order(keys)));
      ASSERT_TRUE(holds(ordered.values, sequence(n, n - 1, -1)));
      ASSERT_TRUE(same(index_of(map.ref(), in_order(keys)), sequence(n)));
      ASSERT_TRUE(same(index_of(map.ref(), {n * 500 + 1}), {-1}));
    }
  });
}

TEST(AccumulateMap, RefillingExtractFillsWhatFitsAndCountsAll) {
  Exec const exec;
  Map map = map_of({50, 40, 30, 20, 10});
  auto const keys = filled<int64_t>(7, -9);
  auto const values = filled<int64_t>(7, -9);
  View<int64_t*> const two_keys(keys, std::pair(0, 2));
  View<int64_t*> const two_values(values, std::pair(0, 2));
  EXPECT_EQ(map.extract(exec, two_keys, two_values, Bellows::sorted).get(exec), 5);
  EXPECT_TRUE(holds(keys, {10, 20, -9, -9, -9, -9, -9}));
  EXPECT_TRUE(holds(values, {4, 3, -9, -9, -9, -9, -9}));

  EXPECT_EQ(map.extract(exec, two_keys, two_values).get(exec), 5);
  EXPECT_TRUE(same(find(map.ref(), to_host(two_keys)), to_host(two_values)));
  EXPECT_EQ(to_host(keys).at(2), -9);

  EXPECT_EQ(map.extract(exec, keys, values).get(exec), 5);
  EXPECT_TRUE(same(in_order(to_host(keys)), {-9, -9, 10, 20, 30, 40, 50}));
  EXPECT_TRUE(allocates_nothing_once_warm([&] {
    map.extract(exec, keys, values);
    map.extract(exec, keys, values, Bellows::sorted);
  }));
}

TEST(AccumulateMap, RefillingExtractDoesNotWait) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Map map = map_of(sequence(5000));
  auto const keys = uninitialised<int64_t*>(5000);
  auto const values = uninitialised<int64_t*>(5000);
  EXPECT_TRUE(waits(0, [&] { map.extract(Exec(), keys, values); }));
}

TEST(AccumulateMapDeathTest, ARefillingExtractOfASumThatDoesNotFit) {
  Map const map(Exec(), "subject", 10);
  int64_t const most = std::numeric_limits<int64_t>::max();
  upsert(map.ref(), {3, 3}, {most, most});
  auto const keys = uninitialised<int64_t*>(1);
  auto const values = uninitialised<int64_t*>(1);
  expect_abort([&] { map.extract(Exec(), keys, values); }, "a sum does not fit");
}

TEST(AccumulateMap, ARefKeepsItsTable) {
  auto const ref = map_of({5, 6}).ref();
  Bellows::release_cache();
  EXPECT_TRUE(same(find(ref, {6, 5, 4}), {1, 0, absent}));
}

TEST(AccumulateMap, ExtractSurvivesAllocationFailure) {
  int64_t const n = sized(3000, 1000);
  Numbers const keys = sequence(n, 0, 7);
  for_each_allocation_failure([&](Attempt const& attempt) {
    Map map = map_of(keys);
    attempt([&] {
      map.extract(Exec());
      map.extract(Exec(), Bellows::sorted);
    });
    EXPECT_TRUE(holds(map.extract(Exec(), Bellows::sorted).values, sequence(n)));
    EXPECT_TRUE(same(index_of(map.ref(), keys), sequence(n)));
  });
}

TEST(AccumulateMap, SortedExtractStaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Map map = map_of(sequence(9000));
  EXPECT_TRUE(stays_on_its_instance("subject",
                                    [&](Exec const& exec) { map.extract(exec, Bellows::sorted); }));
}

// However the race for the last places ends, the map holds exactly the accepted updates, and it
// refuses none while it has room.
TEST(AccumulateMap, UpsertsLoseNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Map map(exec, "subject", scramble_below(seed, 100));
    Numbers const keys = random_keys(3000, 1 + scramble_below(~seed, 200), seed);
    auto const accepted = upsert(map.ref(), keys, sequence(3000), exec);
    Tally updates;
    for (int64_t i = 0; i < length(keys); ++i) {
      if (accepted[i] != 0) updates.emplace_back(keys[i], i);
    }
    int64_t const distinct = length(tally_of(keys));
    EXPECT_TRUE(same(contents(exec, map), merged(updates)));
    EXPECT_EQ(map.dropped(exec), length(keys) - length(updates));
    EXPECT_EQ(map.size(exec), std::min(distinct, map.capacity()));
    EXPECT_EQ(map.dropped(exec) == 0, distinct <= map.capacity());
  });
}

TEST(AccumulateMapDeathTest, UpsertThroughARefFromBeforeAGrowth) {
  expect_abort(
      [] {
        Map map(Exec(), "subject", 10);
        auto const stale = map.ref();
        map.reserve(Exec(), 10000);
        upsert(stale, {1}, {1});
      },
      "from before its container grew");
}

TEST(AccumulateMapDeathTest, IndexOfWithoutAnExtract) {
  expect_abort([] { index_of(map_of({1}).ref(), {1}); }, "index_of needs an extract");
}

TEST(AccumulateMapDeathTest, IndexOfAfterAnInsertion) {
  expect_abort(
      [] {
        Map map(Exec(), "subject", 10);
        map.extract(Exec());
        upsert(map.ref(), {1}, {1});
        index_of(map.ref(), {1});
      },
      "index_of needs an extract");
}

}  // namespace
}  // namespace BellowsTest::AccumulateMapTests
