#include <Bellows_Ranges.hpp>

#include <limits>

#include "Checked.hpp"
#include "SmallCache.hpp"
#include "Updates.hpp"

namespace BellowsTest::MapPartitionTests {
namespace {

using Numbers = std::vector<int64_t>;

constexpr int64_t capacity = 16384;
constexpr int64_t table_bytes = 32 * capacity;

Numbers drawn_keys(int64_t n, int64_t distinct = capacity) {
  return tabulate(n, [=](int64_t i) { return scramble_below(i, distinct); });
}

// About one update for each item. Key -1 has the bucket beside the table.
Job job_of(int64_t updates, int64_t keys, int64_t seed = 0) {
  Job job(random_ints(updates, 3, seed));
  job.num_keys = keys;
  job.bound = 2;
  return job;
}

TEST(MapPartition, SplitsUpdatesOfNewKeysWithoutAGrowth) {
  for_each_tuning([] {
    SmallCache const overrides(table_bytes / 2);
    for (Policy const policy : sample({Policy::range, Policy::box, Policy::range_with_plan})) {
      for (Contract const contract : sample(all_contracts, 2)) {
        Job job = job_of(2 * capacity, capacity);
        job.policy = policy;
        job.contract = contract;
        Checked<Map> subject(capacity);
        EXPECT_GE(absorptions([&] { EXPECT_TRUE(subject.emits(job)); }), 1) << job;
        EXPECT_TRUE(subject.ran_between(1, 1)) << job;
        EXPECT_EQ(subject->capacity(), capacity) << job;
      }
    }
  });
}

// The last new keys come when the buffers have stopped the round, and must not wait for a growth.
TEST(MapPartition, FillsAMapExactly) {
  SmallCache const overrides(table_bytes / 2);
  auto const keys = drawn_keys(3 * capacity);
  Numbers all = tabulate(capacity, [](int64_t key) { return key; });
  all.insert(all.begin(), keys.begin(), keys.end());
  Map map(Exec(), "subject", capacity);
  EXPECT_GE(absorptions([&] { emit_updates(map, all, Numbers(all.size(), 1)); }), 2);
  EXPECT_EQ(map.capacity(), capacity);
  EXPECT_TRUE(same(contents(Exec(), map), tally_of(all)));
}

TEST(MapPartition, GoesTheDirectWayWithoutManyNewKeys) {
  SmallCache const overrides(table_bytes / 2);
  auto const goes_direct = [](Map& map, Numbers const& keys) {
    return absorptions([&] { emit_updates(map, keys, keys); }) == 0;
  };
  Map map(Exec(), "subject", capacity);
  EXPECT_TRUE(goes_direct(map, drawn_keys(2 * capacity, 500))) << "few keys";
  EXPECT_TRUE(goes_direct(map, tabulate(2 * capacity, [](int64_t i) { return i / 8; })))
      << "neighbouring repeats";
  map.clear(Exec());
  EXPECT_TRUE(goes_direct(map, drawn_keys(capacity / 4))) << "few updates";
  Map small(Exec(), "subject", capacity / 4);
  EXPECT_TRUE(goes_direct(small, drawn_keys(2 * capacity))) << "a small table";
  Map huge(Exec(), "subject", capacity);
  overrides->split_bytes = table_bytes / 32;
  EXPECT_TRUE(goes_direct(huge, drawn_keys(2 * capacity))) << "parts beyond the cache";
}

TEST(MapPartition, GrowsWhileItAbsorbs) {
  SmallCache const overrides(table_bytes / 2);
  for (Contract const contract : sample(all_contracts, 2)) {
    Job job = job_of(capacity + capacity / 4, 0);
    job.contract = contract;
    Checked<Map> subject(capacity);
    EXPECT_GE(absorptions([&] { EXPECT_TRUE(subject.emits(job)); }), 2) << job;
    EXPECT_LE(subject->capacity(), 3 * capacity) << job;
  }
}

// A team keeps one of the last two keys. The other would fill its one buffer dozens of times.
TEST(MapPartition, GoesTheDirectWayOnceTheBuffersFillUnevenly) {
  SmallCache const overrides(table_bytes / 2);
  overrides->stage_values = 1;
  Numbers const keys = tabulate(4 * capacity, [](int64_t i) { return i < capacity ? i : i % 2; });
  Map map(Exec(), "subject", capacity);
  int64_t const rounds = absorptions([&] { emit_updates(map, keys, Numbers(keys.size(), 1)); });
  EXPECT_GE(rounds, 1);
  EXPECT_LE(rounds, 4);
  EXPECT_TRUE(same(contents(Exec(), map), tally_of(keys)));
}

// Otherwise the first parts would fill up, and each new key would search to their end.
TEST(MapPartition, GrowsFirstIfTheBuffersWouldCrowdTheTable) {
  SmallCache const overrides(table_bytes / 2);
  overrides->teams = 1;
  Checked<Map> subject(capacity);
  // Where more teams are resident, the buffers are smaller, and do not crowd an empty table.
  if (Exec().concurrency() > 4) subject.run(job_of(capacity / 4, 0));
  auto const kernels =
      observe([&] { EXPECT_TRUE(subject.emits(job_of(2 * capacity, 0))); }).kernels;
  auto const first = [&](char const* label) {
    auto const has_it = [&](auto const& kernel) { return kernel.label == label; };
    return std::find_if(kernels.begin(), kernels.end(), has_it) - kernels.begin();
  };
  EXPECT_LT(first(absorb_label), length(kernels));
  EXPECT_LT(first("subject::rehash"), first(absorb_label));
}

TEST(MapPartition, TakesAWorkspaceOfTheTablesSizeOnce) {
  SmallCache const overrides(table_bytes / 2);
  Job const job = job_of(2 * capacity, capacity);
  Checked<Map> subject(capacity);
  int64_t bytes = 0;
  overrides->before_allocation = [&](std::string const& label, int64_t size) {
    if (label == "subject::parts") bytes += size;
  };
  Bellows::release_cache();
  for (int step = 0; step < 2; ++step) {
    subject.clear();
    EXPECT_GE(absorptions([&] { subject.run(job); }), 1);
  }
  EXPECT_GT(bytes, 0);
  EXPECT_LE(bytes, table_bytes + table_bytes / 100);
}

TEST(MapPartition, GoesTheDirectWayWithoutMemoryForBuffers) {
  SmallCache const overrides(table_bytes / 2);
  int refusals = 0;
  overrides->before_allocation = [&](std::string const& label, int64_t /*bytes*/) {
    if (label != "subject::parts") return;
    ++refusals;
    throw std::bad_alloc();
  };
  Bellows::release_cache();
  Checked<Map> subject(capacity);
  EXPECT_EQ(absorptions([&] { EXPECT_TRUE(subject.emits(job_of(2 * capacity, capacity))); }), 0);
  EXPECT_GT(refusals, 0);
}

TEST(MapPartition, LeavesAValidMapIfItCannotGrow) {
  SmallCache const overrides(table_bytes / 2);
  Checked<Map> subject(capacity);
  Job const job = job_of(capacity + capacity / 4, 0);
  overrides->before_allocation = [](std::string const& label, int64_t /*bytes*/) {
    if (label == "subject") throw std::bad_alloc();
  };
  EXPECT_GE(absorptions([&] { EXPECT_TRUE(throws_error([&] { subject.run(job); }, {"subject"})); }),
            1);
  overrides->before_allocation = {};
  EXPECT_TRUE(subject.recovers(job));
}

// The two values mostly meet when the last round has reported, but a key may be of the sample.
TEST(MapPartition, ReportsASumOutsideItsType) {
  SmallCache const overrides(table_bytes / 2);
  for (int64_t const at : {capacity / 3, capacity / 2, capacity - 2}) {
    Numbers keys = tabulate(capacity + capacity / 4, [](int64_t i) { return i; });
    Numbers values(keys.size(), 0);
    keys[at + 1] = keys[at];
    values[at] = values[at + 1] = std::numeric_limits<int64_t>::max();
    Map map(Exec(), "subject", capacity);
    auto const overflows = [&] {
      EXPECT_TRUE(throws_error([&] { emit_updates(map, keys, values); }, {"subject", "sum"}));
    };
    EXPECT_GE(absorptions(overflows), 1);
  }
}

struct KeyAndList {
  KOKKOS_FUNCTION void operator()(int64_t i, Map::emitter_type& add,
                                  Vector::emitter_type& list) const {
    add(scramble_below(i, capacity), 1);
    if (i % 3 == 0) list(i);
  }
};

// The vector's growths stop rounds too, and the host does not know the number of items.
TEST(MapPartition, SharesACallWithAnotherOutput) {
  SmallCache const overrides(table_bytes / 2);
  constexpr int64_t n = 3 * capacity;
  auto const count = Kokkos::subview(filled(1, n), 0);
  Map map(Exec(), "subject", capacity);
  Vector list(Exec(), "list", n / 4);
  auto const emit = [&] {
    Bellows::parallel_emit("both", Bellows::device_range(Exec(), count, 10 * n),
                           Bellows::into(map, Bellows::at_most(1)),
                           Bellows::into(list, Bellows::at_most(1)), KeyAndList{});
  };
  EXPECT_GE(absorptions(emit), 1);
  EXPECT_TRUE(same(contents(Exec(), map), tally_of(drawn_keys(n))));
  EXPECT_TRUE(
      same(contents(Exec(), list), tally_of(tabulate(n / 3, [](int64_t i) { return 3 * i; }))));
}

TEST(MapPartition, LosesNothingUnderContention) {
  SmallCache const overrides(table_bytes / 8);
  contend([](Exec const& exec, int64_t seed) {
    Checked<Map> subject(capacity / 4, exec);
    EXPECT_TRUE(subject.emits(job_of(capacity / 2, capacity / 4 * (1 + seed % 3), seed)));
  });
}

}  // namespace
}  // namespace BellowsTest::MapPartitionTests
