#include <Bellows_Ranges.hpp>

#include <limits>

#include "Checked.hpp"
#include "Splitting.hpp"
#include "Updates.hpp"

namespace BellowsTest::MapSplitTests {
namespace {

using Numbers = std::vector<int64_t>;

// The parts of a small map fit the teams' tables. A large map has four times the cache's size.
constexpr int64_t small = 100;
constexpr int64_t large = 16384;
constexpr int64_t table_bytes = 32 * large;
constexpr int64_t cache_bytes = table_bytes / 4;

class MapSplit : public testing::Test {
 protected:
  void SetUp() override { BELLOWS_SKIP_WITHOUT_WARPS(); }
};

Numbers drawn_keys(int64_t n, int64_t distinct) {
  return tabulate(n, [=](int64_t i) { return scramble_below(i, distinct); });
}

// About one update for each item. Key -1 has the bucket beside the table.
Job job_of(int64_t updates, int64_t keys, int64_t seed = 0) {
  Job job(random_ints(updates, 3, seed));
  job.num_keys = keys;
  job.bound = 2;
  job.contract = Contract::none;
  return job;
}

// Counts the keys in an empty map, and returns the number of logs that this took.
int64_t logs_to_count(Map map, Numbers const& keys) {
  int64_t const count = logs([&] { emit_updates(map, keys, Numbers(keys.size(), 1)); });
  EXPECT_TRUE(same(contents(Exec(), map), tally_of(keys)));
  return count;
}

// The launches that absorb, as 'a', and the growths, as 'g'.
std::string steps_of(Action const& action) {
  std::string steps;
  for (auto const& kernel : observe(action).kernels) {
    if (kernel.label == absorb_label) steps += 'a';
    if (kernel.label == "subject::rehash") steps += 'g';
  }
  return steps;
}

Map map_for(int64_t keys) { return {Exec(), "subject", keys}; }

TEST_F(MapSplit, FillsSmallAndLargeMapsWithoutAGrowth) {
  for_each_tuning([] {
    Splitting const overrides(cache_bytes);
    for (Policy const policy : sample({Policy::range, Policy::box, Policy::range_with_plan})) {
      for (int64_t const keys : {small, large}) {
        Job job = job_of(2 * large, keys);
        job.policy = policy;
        job.contract = all_contracts.at(static_cast<std::size_t>(policy) % 3);
        Checked<Map> subject(keys);
        EXPECT_GE(logs([&] { EXPECT_TRUE(subject.emits(job)); }), 1) << job;
        EXPECT_TRUE(subject.ran_between(1, 1)) << job;
        EXPECT_EQ(subject->capacity(), keys) << job;
      }
    }
  });
}

// The last new keys come in the last log, and must not cause a growth.
TEST_F(MapSplit, FillsAMapExactly) {
  Splitting const overrides(cache_bytes);
  for (int64_t const capacity : {small, large}) {
    Numbers keys = drawn_keys(2 * large, capacity - 20);
    for (int64_t key = 0; key < capacity; ++key) keys.push_back(key);
    Map const map = map_for(capacity);
    EXPECT_GE(logs_to_count(map, keys), 1);
    EXPECT_EQ(map.capacity(), capacity);
  }
}

TEST_F(MapSplit, GoesTheDirectWayWhereALogCannotPay) {
  Splitting overrides(cache_bytes);
  EXPECT_EQ(logs_to_count(map_for(small), drawn_keys(large, 5)), 0) << "hot keys";
  EXPECT_EQ(logs_to_count(map_for(small), drawn_keys(1000, small)), 0) << "few updates a key";
  EXPECT_EQ(logs_to_count(map_for(large), drawn_keys(large / 4, large)), 0) << "few a bucket";
  EXPECT_EQ(logs_to_count(map_for(large / 4), drawn_keys(large, large / 4)), 0) << "in the cache";
  overrides.card.cache_bytes = table_bytes / 128;
  EXPECT_EQ(logs_to_count(map_for(large), drawn_keys(large, large)), 0) << "too many parts";
}

TEST_F(MapSplit, GoesTheDirectWayIfALargeMapsFirstUpdatesRepeatTheirKeys) {
  Splitting const overrides(cache_bytes);
  EXPECT_EQ(logs_to_count(map_for(large), tabulate(3 * large, [](int64_t i) { return i / 8; })), 0);
}

TEST_F(MapSplit, TakesALargeMapWithFewKeysForASmallOne) {
  Splitting const overrides(cache_bytes);
  EXPECT_GE(logs_to_count(map_for(large), drawn_keys(4 * large, small)), 2);
}

// Each launch ends with the map full, and the next goes on from its bookmarks.
TEST_F(MapSplit, GrowsWhileItAbsorbs) {
  for_each_tuning([] {
    Splitting const overrides(cache_bytes);
    Checked<Map> subject(small);
    auto const steps = steps_of([&] { EXPECT_TRUE(subject.emits(job_of(large, 0))); });
    EXPECT_NE(steps.find("aga"), std::string::npos) << steps;
    EXPECT_LE(subject->capacity(), 3 * large);
  });
}

TEST_F(MapSplit, StartsOnceAMapFromZeroHasRoom) {
  Splitting const overrides(cache_bytes);
  overrides->overflow_budget = 4 * Splitting::log_bytes;
  EXPECT_GE(logs_to_count(map_for(0), drawn_keys(4 * large, small)), 1);
}

// A team keeps one of the last two keys. The other would fill its one buffer dozens of times.
TEST_F(MapSplit, GoesTheDirectWayOnceTheBuffersFillUnevenly) {
  Splitting const overrides(cache_bytes / 2);
  overrides->stage_values = 1;
  overrides->tile_items = 1;
  auto const key_of_item = [](int64_t i) { return i < large ? i : i % 2; };
  int64_t const count = logs_to_count(map_for(large), tabulate(12 * large, key_of_item));
  EXPECT_GE(count, 1);
  EXPECT_LE(count, 4);
}

// What does not fit the buffers goes to the map.
TEST_F(MapSplit, TakesAnItemThatOutgrowsItsBuffers) {
  Splitting const overrides(cache_bytes);
  Job job = job_of(large, small);
  job.counts.at(100) = large;
  job.may_run_out = true;
  Checked<Map> subject(small);
  EXPECT_GE(logs([&] { EXPECT_TRUE(subject.emits(job)); }), 1);
}

// Otherwise the first parts would fill up, and each new key would search to their end.
TEST_F(MapSplit, GrowsAfterTheSampleIfTheLogWouldCrowdTheTable) {
  Splitting const overrides(cache_bytes);
  Checked<Map> subject(large);
  auto const steps = steps_of([&] { EXPECT_TRUE(subject.emits(job_of(3 * large, 0))); });
  EXPECT_EQ(steps.substr(0, 3), "aga");  // So small a sample may fall short, and cost a growth.
}

// Teams that absorb eight parts one after another could fill up the first in the same way.
TEST_F(MapSplit, SamplesASmallMapsLogIfTeamsAreFewerThanParts) {
  Splitting const overrides(cache_bytes);
  overrides->overflow_budget = 16 * Splitting::log_bytes;
  Numbers const keys = drawn_keys(large, small);
  for (int64_t const teams : {2, 8}) {
    overrides->teams = teams;
    bool const is_even = teams == 8 && Exec().concurrency() >= 16 * 512;
    Map map = map_for(small);
    EXPECT_EQ(steps_of([&] { emit_updates(map, keys, Numbers(large, 1)); }), is_even ? "a" : "aa");
    EXPECT_TRUE(same(contents(Exec(), map), tally_of(keys)));
  }
}

using ByteSet = Bellows::AccumulateMap<std::uint8_t, void, Bellows::Op::Sum, Space>;

struct EmitByte {
  KOKKOS_FUNCTION void operator()(int64_t i, ByteSet::emitter_type& emit) const {
    emit(static_cast<std::uint8_t>(scramble_below(i, 200)));
  }
};

// Each team's table takes 1.6 keys of a part.
TEST_F(MapSplit, GoesTheDirectWayWithMorePartsThanATeamCanCount) {
  Splitting const overrides(cache_bytes);
  overrides->stage_values = 8;
  for (int64_t const capacity : {220, 300}) {
    ByteSet set(Exec(), "subject", capacity);
    Kokkos::RangePolicy<Exec> const all(0, 3 * large);
    EXPECT_EQ(logs([&] { Bellows::parallel_emit("bytes", all, set, EmitByte{}); }) > 0,
              capacity == 220);
    EXPECT_EQ(set.size(Exec()), 200);
  }
}

TEST_F(MapSplit, GoesTheDirectWayUnderABoundThatSaysNothing) {
  Splitting const overrides(cache_bytes);
  overrides->stage_values = 8;
  ByteSet set(Exec(), "subject", 200);
  auto const count = Kokkos::subview(filled(1, large), 0);
  auto const all = Bellows::device_range(Exec(), count, std::numeric_limits<int64_t>::max());
  EXPECT_EQ(logs([&] { Bellows::parallel_emit("bytes", all, set, EmitByte{}); }), 0);
  EXPECT_EQ(set.size(Exec()), 200);
}

TEST_F(MapSplit, KeepsToItsWorkspaceAndTakesItOnce) {
  Splitting const overrides(cache_bytes);
  for (auto const& [keys, most] :
       {std::pair{small, Splitting::log_bytes}, std::pair{large, 4 * table_bytes}}) {
    Numbers const updates = drawn_keys(5 * large, keys);
    Map const map = map_for(keys);
    int64_t bytes = 0;
    overrides->before_allocation = [&](std::string const& label, int64_t size) {
      if (label == "subject::log") bytes += size;
    };
    Bellows::release_cache();
    EXPECT_GE(logs_to_count(map, updates), 1);
    EXPECT_GT(bytes, 0);
    EXPECT_LE(std::exchange(bytes, 0), most + most / 100);
    map.clear(Exec());
    EXPECT_GE(logs_to_count(map, updates), 1);
    EXPECT_EQ(bytes, 0);
  }
}

TEST_F(MapSplit, GoesTheDirectWayWithoutMemoryForALog) {
  Splitting const overrides(cache_bytes);
  int refusals = 0;
  overrides->before_allocation = [&](std::string const& label, int64_t /*bytes*/) {
    if (label != "subject::log") return;
    ++refusals;
    throw std::bad_alloc();
  };
  Bellows::release_cache();
  EXPECT_EQ(logs_to_count(map_for(large), drawn_keys(large, large)), 0);
  EXPECT_GT(refusals, 0);
}

TEST_F(MapSplit, LeavesAValidMapIfItCannotGrow) {
  Splitting const overrides(cache_bytes);
  for (int64_t const capacity : {small, large}) {
    Checked<Map> subject(capacity);
    Job job = job_of(2 * large, 0);
    overrides->before_allocation = [](std::string const& label, int64_t /*bytes*/) {
      if (label == "subject") throw std::bad_alloc();
    };
    EXPECT_GE(logs([&] { EXPECT_TRUE(throws_error([&] { subject.run(job); }, {"subject"})); }), 1);
    overrides->before_allocation = {};
    EXPECT_TRUE(subject.recovers(job));
  }
}

// The two values meet in the last log, after the last round has reported.
TEST_F(MapSplit, ReportsASumOutsideItsType) {
  Splitting const overrides(cache_bytes);
  for (int64_t const capacity : {small, large}) {
    Numbers keys = drawn_keys(2 * large, capacity);
    Numbers values(keys.size(), 0);
    keys.back() = keys.front();
    values.front() = values.back() = std::numeric_limits<int64_t>::max();
    Map map = map_for(capacity);
    auto const overflows = [&] {
      EXPECT_TRUE(throws_error([&] { emit_updates(map, keys, values); }, {"subject", "sum"}));
    };
    EXPECT_GE(logs(overflows), 1);
  }
}

struct KeyAndList {
  KOKKOS_FUNCTION void operator()(int64_t i, Map::emitter_type& add,
                                  Vector::emitter_type& list) const {
    add(scramble_below(i, large), 1);
    if (i % 3 == 0) list(i);
  }
};

// The vector's growths stop rounds too, and the host does not know the number of items.
template <class... Order>
void expect_to_share_a_call(Order... order) {
  Splitting const overrides(cache_bytes);
  constexpr int64_t n = 3 * large;
  auto const count = Kokkos::subview(filled(1, n), 0);
  Map map = map_for(large);
  Vector list(Exec(), "list", n / 4);
  auto const emit = [&] {
    Bellows::parallel_emit("both", Bellows::device_range(Exec(), count, 10 * n), Bellows::into(map),
                           Bellows::into(list, order...), KeyAndList{});
  };
  EXPECT_GE(logs(emit), 1);
  EXPECT_TRUE(same(contents(Exec(), map), tally_of(drawn_keys(n, large))));
  EXPECT_TRUE(
      same(contents(Exec(), list), tally_of(tabulate(n / 3, [](int64_t i) { return 3 * i; }))));
}

TEST_F(MapSplit, SharesACallWithAnotherOutput) {
  expect_to_share_a_call();
  expect_to_share_a_call(Bellows::in_order);
}

TEST_F(MapSplit, LosesNothingUnderContention) {
  Splitting const overrides(cache_bytes / 4);
  contend([](Exec const& exec, int64_t seed) {
    int64_t const capacity = seed % 4 < 2 ? small : large / 4;
    Checked<Map> subject(capacity, exec);
    Job job = job_of(large, capacity * (1 + seed % 3), seed);
    EXPECT_TRUE(subject.emits(job));
  });
}

}  // namespace
}  // namespace BellowsTest::MapSplitTests
