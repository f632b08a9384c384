// insert_into and try_insert, which tell a kernel where a value went or whether a key was new.
#include "Checked.hpp"
#include "MapSums.hpp"
#include "Observe.hpp"

namespace BellowsTest::InsertTests {
namespace {

using Bellows::at_most;
using Bellows::insert_into;
using Bellows::InsertResult;
using Numbers = std::vector<int64_t>;

Numbers keys_in(Tally const& tally) {
  return tabulate(length(tally), [&](int64_t k) { return tally[k].first; });
}

// ---- A vector and a map

// Inserts each code in both, and notes the answers. The vector gets a placeholder, which is mended
// once the item has inserted all. Item i also adds 1 to the element i from before the call.
struct InsertCodes {
  View<int64_t const*> starts;  // of each item's answers
  View<int64_t*> positions;
  View<int*> was_new;
  int64_t first_item;
  int64_t num_keys;
  int64_t earlier;

  KOKKOS_FUNCTION void operator()(int64_t i, Vector::inserter_type const& vector,
                                  Map::inserter_type const& map) const {
    for (int place = 0; place < count(i); ++place) insert(i, place, vector, map);
    for (int place = 0; place < count(i); ++place) mend(i, place, vector);
    if (i < earlier) ++vector[i];
  }

  KOKKOS_FUNCTION void operator()(Member const& team, Vector::inserter_type& vector,
                                  Map::inserter_type& map) const {
    int64_t const i = team.league_rank();
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, count(i)),
                         [&](int place) { insert(i, place, vector, map); });
    team.team_barrier();
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, count(i)),
                         [&](int place) { mend(i, count(i) - 1 - place, vector); });
    Kokkos::single(Kokkos::PerTeam(team), [&] {
      if (i < earlier) ++vector[i];
    });
  }

  KOKKOS_FUNCTION int count(int64_t i) const { return static_cast<int>(starts(i + 1) - starts(i)); }

  KOKKOS_FUNCTION void insert(int64_t i, int place, Vector::inserter_type const& vector,
                              Map::inserter_type const& map) const {
    int64_t const code = code_of(first_item + i, place);
    positions(starts(i) + place) = vector(~code);
    was_new(starts(i) + place) = map(key_of(code, num_keys), weight_of(code)) ? 1 : 0;
  }

  KOKKOS_FUNCTION void mend(int64_t i, int place, Vector::inserter_type const& vector) const {
    int64_t& element = vector[positions(starts(i) + place)];
    element = ~element;
  }
};

class Both {
 public:
  explicit Both(int64_t capacity = 0, Exec const& exec = {})
      : exec_(exec), vector_(exec, "subject", capacity), map_(capacity, exec) {}

  testing::AssertionResult inserts(Job const& job) {
    Numbers expected = to_host(vector_.view(exec_), exec_);
    Numbers keys = keys_in(map_.expected());
    int64_t const n = length(job.counts);
    int64_t const first_item = map_.begin(job);
    Numbers starts{0};
    Numbers codes;
    for (int64_t i = 0; i < n; ++i) {
      for (int k = 0; k < job.counts[i]; ++k) codes.push_back(code_of(first_item + i, k));
      starts.push_back(length(codes));
      if (i < length(expected)) ++expected[i];
    }
    InsertCodes const f{to_device(starts, exec_),
                        filled<int64_t>(length(codes), -1, exec_),
                        filled(length(codes), -1, exec_),
                        first_item,
                        job.num_keys,
                        length(expected)};
    launch(job, f);
    map_.end(job);

    auto const positions = to_host(f.positions, exec_);
    auto const was_new = to_host(f.was_new, exec_);
    expected.resize(expected.size() + codes.size(), -1);
    for (int64_t k = 0; k < length(codes); ++k) {
      expected.at(positions[k]) = codes[k];
      if (was_new[k] != 0) keys.push_back(key_of(codes[k], job.num_keys));
    }
    auto result = holds(vector_.view(exec_), expected, exec_);
    if (result) result = map_.is_right();
    if (result) result = same(in_order(keys), keys_in(map_.expected())) << " of new keys";
    return result << " (" << job << ")";
  }

 private:
  void launch(Job const& job, InsertCodes const& f) {
    if (job.uses_teams()) {
      auto const bound = at_most(ItemCounts{to_device(job.counts, exec_), 0, 1});
      Bellows::parallel_emit("subject's job", teams_for(exec_, job), insert_into(vector_, bound),
                             insert_into(*map_, bound), f);
    } else {
      int64_t const largest = job.counts.empty() ? 0 : in_order(job.counts).back();
      auto const bound = at_most(std::max(job.bound, largest));
      Bellows::parallel_emit("subject's job", Range(exec_, 0, length(job.counts)),
                             insert_into(vector_, bound), insert_into(*map_, bound), f);
    }
  }

  Exec exec_;
  Vector vector_;
  Checked<Map> map_;
};

Job job_of(Policy policy, int64_t values, int64_t num_keys, int64_t seed = 0) {
  int64_t const average = policy == Policy::teams ? 50 : 2;
  Job job(random_ints(values / average, 2 * average + 1, seed), Contract::at_most, policy);
  job.num_keys = num_keys;
  job.team_size = emulated ? 16 : 0;  // Every emulated thread takes time, even an idle one.
  return job;
}

TEST(Insert, EachItemLearnsItsPositionInAVectorFromZero) {
  EXPECT_TRUE(Both().inserts(Job(std::vector<int>(sized(100000, 5000), 1))));
}

TEST(Insert, PositionsAndEarlierElementsHoldThroughGrowth) {
  for_each_tuning([] {
    for (Policy const policy : sample({Policy::range, Policy::teams}, 2)) {
      Both both;
      for (int64_t const values : {int64_t{0}, int64_t{100}, sized(30000, 2000), int64_t{500}}) {
        ASSERT_TRUE(both.inserts(job_of(policy, values, 0, values)));
      }
    }
  });
}

// With the larger capacity, the map's spare buckets take whatever arrives before a round stops.
TEST(Insert, OneCallLearnsThatAKeyIsNew) {
  ScopedOverrides const overrides;
  overrides->teams = 2;
  for (Policy const policy : {Policy::range, Policy::teams}) {
    for (int64_t const capacity : {0, 100, 6000}) {
      for (int64_t const num_keys : sample({int64_t{1}, int64_t{101}, 3 * capacity + 2}, 2)) {
        Both both(capacity);
        ASSERT_TRUE(both.inserts(job_of(policy, 200, num_keys)));
        ASSERT_TRUE(both.inserts(job_of(policy, 500 + 2 * num_keys / 3, num_keys)));
      }
    }
  }
}

TEST(Insert, TakesLooseBounds) {
  ScopedOverrides const overrides;
  overrides->overflow_budget = 1 << 20;
  for (int64_t const bound : {32, 1000, 10000}) {
    Job job = job_of(Policy::range, sized(10000, 1000), 300);
    job.bound = bound;
    EXPECT_TRUE(Both().inserts(job)) << "at_most(" << bound << ")";
  }
}

TEST(Insert, AnswersRightUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Both both(scramble_below(seed, 3) == 0 ? 0 : scramble_below(~seed, 2000), exec);
    for (int64_t const call : {2 * seed, 2 * seed + 1}) {
      Policy const policy = scramble_below(call, 3) == 0 ? Policy::teams : Policy::range;
      Job job = job_of(policy, sized(5000, 600), int64_t{1} << scramble_below(~call, 14), call);
      job.lanes = 1 << seed % 4;
      EXPECT_TRUE(both.inserts(job));
    }
  });
}

// ---- A set that filters a list

using Set = MapOf<TwelveBytes, void>;

struct ListIfNew {
  int64_t num_keys;

  KOKKOS_FUNCTION void operator()(int64_t i, Set::inserter_type& insert,
                                  Vector::emitter_type& emit) const {
    if (insert(TwelveBytes(i % num_keys))) emit(i % num_keys);
  }
};

void list_new_keys(Set const& set, Vector const& list, int64_t n, int64_t num_keys) {
  Bellows::parallel_emit("new keys", Range(0, n), insert_into(set, at_most(1)),
                         Bellows::into(list, at_most(1)), ListIfNew{num_keys});
}

void expect_each_key_once(Set const& set, Vector const& list, int64_t num_keys) {
  EXPECT_TRUE(same(in_order(to_host(set.extract(Exec()).keys)),
                   tabulate(num_keys, [](int64_t k) { return TwelveBytes(k); })));
  EXPECT_TRUE(
      same(in_order(to_host(list.view(Exec()))), tabulate(num_keys, [](int64_t k) { return k; })));
}

TEST(Insert, ASetAndAListFromZeroGetEachKeyOnce) {
  for_each_tuning([] {
    Set const set(Exec(), "subject");
    Vector const list(Exec(), "list");
    list_new_keys(set, list, sized(100000, 4000), 777);
    expect_each_key_once(set, list, 777);
  });
}

TEST(Insert, ASetReservedForExactlyItsKeysNeitherGrowsNorAllocates) {
  Exec const exec;
  Set const set(exec, "subject", 1000);
  Vector const list(exec, "list", 1000);
  auto const step = [&] {
    set.clear(exec);
    list.clear(exec);
    list_new_keys(set, list, sized(100000, 3000), 1000);
  };
  EXPECT_TRUE(allocates_nothing_once_warm(step));
  if (has_instances) {
    EXPECT_TRUE(waits(1, step));
  }
  EXPECT_EQ(set.capacity(), 1000);
  expect_each_key_once(set, list, 1000);
}

// ---- Sums

template <class Container>
struct InsertUpdates {
  View<typename Container::key_type*> keys;
  View<typename Container::value_type*> values;

  KOKKOS_FUNCTION void operator()(int64_t i, typename Container::inserter_type& insert) const {
    insert(keys(i), values(i));
  }
};

template <class Container, class Key, class Value>
void insert_updates(Container& map, std::vector<Key> const& keys, std::vector<Value> const& values,
                    Exec const& exec) {
  Bellows::parallel_emit("updates", Range(exec, 0, length(keys)), insert_into(map, at_most(1)),
                         InsertUpdates<Container>{to_device(keys, exec), to_device(values, exec)});
}

template <class Container>
class InsertInto : public testing::Test {};
using OneOfEachBucket = testing::Types<MapOf<int64_t, int64_t>, MapOf<TwelveBytes, int>>;
TYPED_TEST_SUITE(InsertInto, OneOfEachBucket, );

TYPED_TEST(InsertInto, ASumThrowsOnlyIfItEndsOutsideItsType) {
  SumLimits<TypeParam>(insert_updates, 0).check();
}

// ---- Refs

struct TryInsertValues {
  Vector::ref_type vector;
  View<int64_t*> positions;

  KOKKOS_FUNCTION void operator()(int64_t i) const { positions(i) = vector.try_insert(i); }
};

void expect_positions(int64_t capacity, int64_t n, Exec const& exec = {}) {
  Vector const vector(exec, "subject", capacity);
  auto const answers = uninitialised<int64_t*>(n);
  Kokkos::parallel_for(own_label, Range(exec, 0, n), TryInsertValues{vector.ref(), answers});
  auto const positions = to_host(answers, exec);
  Numbers expected(std::min(n, capacity), -1);
  for (int64_t i = 0; i < n; ++i) {
    if (positions[i] != -1) expected.at(positions[i]) = i;
  }
  EXPECT_TRUE(holds(vector.view(exec), expected, exec));
  EXPECT_EQ(std::count(positions.begin(), positions.end(), -1), n - length(expected));
  EXPECT_EQ(vector.dropped(exec), n - length(expected));
}

template <class Container>
struct TryInsertKeys {
  typename Container::ref_type map;
  int64_t num_keys;
  View<InsertResult*> results;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if constexpr (std::is_same_v<Container, Set>) {
      results(i) = map.try_insert(TwelveBytes(i % num_keys));
    } else {
      results(i) = map.try_insert(i % num_keys, 1);
    }
  }
};

// A key that gets in is `inserted` once and `present` otherwise. Any other is always refused.
template <class Container>
void expect_results(int64_t capacity, int64_t num_keys, int64_t times, Exec const& exec = {}) {
  Container const map(exec, "subject", capacity);
  auto const answers = uninitialised<InsertResult*>(num_keys * times);
  Kokkos::parallel_for(own_label, Range(exec, 0, num_keys * times),
                       TryInsertKeys<Container>{map.ref(), num_keys, answers});
  auto const results = to_host(answers, exec);
  std::vector<typename Container::key_type> keys;
  for (int64_t key = 0; key < num_keys; ++key) {
    auto const own = tabulate(times, [&](int64_t k) { return results[k * num_keys + key]; });
    auto const count = [&](InsertResult one) { return std::count(own.begin(), own.end(), one); };
    if (count(InsertResult::full) == times) continue;
    ASSERT_EQ(count(InsertResult::inserted), 1) << "key " << key;
    ASSERT_EQ(count(InsertResult::present), times - 1) << "key " << key;
    keys.emplace_back(key);
  }
  EXPECT_EQ(length(keys), std::min(capacity, num_keys));
  EXPECT_EQ(map.dropped(exec), (num_keys - length(keys)) * times);
  auto const extracted = map.extract(exec);
  EXPECT_TRUE(same(in_order(to_host(extracted.keys, exec)), keys));
  if constexpr (!std::is_same_v<Container, Set>) {
    EXPECT_TRUE(holds(extracted.values, Numbers(keys.size(), times), exec));
  }
}

TEST(InsertThroughARef, GivesThePositionUntilTheVectorIsFull) {
  for (int64_t const capacity : {0, 1, 99, 100, 101}) expect_positions(capacity, 100);
}

TEST(InsertThroughARef, TellsNewFromPresentFromRefusedKeys) {
  for (int64_t const capacity : {0, 1, 99, 100, 101}) {
    expect_results<Map>(capacity, 100, 5);
    expect_results<Set>(capacity, 100, 5);
  }
}

TEST(InsertThroughARef, AnswersRightUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    int64_t const num_keys = int64_t{1} << seed % 10;
    int64_t const capacity = scramble_below(seed, 2 * num_keys);
    expect_positions(capacity, num_keys, exec);
    int64_t const times = sized(2048, 1024) / num_keys;
    expect_results<Map>(capacity, num_keys, times, exec);
    expect_results<Set>(capacity, num_keys, times, exec);
  });
}

}  // namespace
}  // namespace BellowsTest::InsertTests
