// Taking things out of a vector or a map: erase_if and resize.
#include <Bellows_AppendVector.hpp>

#include "CountedKey.hpp"
#include "MapSums.hpp"
#include "Observe.hpp"

namespace BellowsTest::EraseTests {
namespace {

using Numbers = std::vector<int64_t>;
template <class T>
using VectorOf = Bellows::AppendVector<T, Space>;
using Vector = VectorOf<int64_t>;
using Map = MapOf<int64_t, int64_t>;
using Set = MapOf<TwelveBytes, void>;

Numbers sequence(int64_t n, int64_t first = 0) {
  return tabulate(n, [=](int64_t i) { return first + i; });
}

// 1 for about `percent` of `n` numbers.
std::vector<int> random_flags(int64_t n, int percent, int64_t seed) {
  auto flags = random_ints(n, 100, seed);
  for (int& flag : flags) flag = flag < percent ? 1 : 0;
  return flags;
}

// Elements and keys stand for the numbers from 0, and a map's keys for those from -1, whose bits
// are those of a vacant bucket. This erases the flagged numbers, and counts the calls for each.
struct IsFlagged {
  View<int const*> flags;
  View<int*> calls;

  explicit IsFlagged(std::vector<int> const& erased, Exec const& exec = {})
      : flags(to_device(erased, exec)), calls(filled(length(erased), 0, exec)) {}

  KOKKOS_FUNCTION bool operator()(int64_t number) const {
    Kokkos::atomic_add(&calls(number), 1);
    return flags(number) != 0;
  }
  template <class Word, int N, int Alignment>
  KOKKOS_FUNCTION bool operator()(Words<Word, N, Alignment> const& words) const {
    return (*this)(words.word[0]);
  }
  KOKKOS_FUNCTION bool operator()(int64_t key, int64_t value) const {
    if (value != 3 * key) Kokkos::abort("the predicate got another key's value");
    return (*this)(key + 1);
  }
};

// make(number) for each number that is not flagged.
template <class Make>
auto survivors(std::vector<int> const& flags, Make const& make) {
  std::vector<decltype(make(0))> kept;
  for (int64_t number = 0; number < length(flags); ++number) {
    if (flags[number] == 0) kept.push_back(make(number));
  }
  return kept;
}

// ---- Vectors

template <class T>
void refill(VectorOf<T> const& vector, int64_t n, Exec const& exec = {}) {
  vector.resize(exec, n);
  assign(vector.view(exec), tabulate(n, [](int64_t i) { return T(i); }), exec);
}

Vector vector_of(int64_t n, Exec const& exec = {}) {
  Vector vector(exec, "subject", n);
  refill(vector, n, exec);
  return vector;
}

template <class T>
void expect_vector_erases(std::vector<int> const& flags, Exec const& exec = {}) {
  int64_t const n = length(flags);
  SCOPED_TRACE(std::to_string(n) + " elements");
  VectorOf<T> const vector(exec, "subject", n + 5);
  refill(vector, n, exec);
  IsFlagged const predicate(flags, exec);
  auto const erased = Bellows::erase_if(exec, vector, predicate);
  auto const kept = survivors(flags, [](int64_t number) { return T(number); });
  EXPECT_TRUE(holds(vector.view(exec), kept, exec));
  EXPECT_EQ(erased.get(exec), n - length(kept));
  EXPECT_TRUE(holds(predicate.calls, std::vector<int>(n, 1), exec));
  EXPECT_EQ(vector.capacity(), n + 5);
}

TEST(EraseFromAVector, KeepsTheOrderAtEveryBoundary) {
  for_each_tuning([] {
    for (int64_t const n : sample(boundary_sizes(), 2))
      expect_vector_erases<int64_t>(random_flags(n, 30, n));
  });
}

TEST(EraseFromAVector, TakesEveryDensity) {
  for (int const percent : {0, 1, 50, 99, 100}) {
    expect_vector_erases<int64_t>(random_flags(sized(300000, 9000), percent, percent));
  }
}

TEST(EraseFromAVector, MovesElementsOfAnySizeWhole) {
  expect_vector_erases<std::uint8_t>(random_flags(256, 40, 1));
  expect_vector_erases<TwelveBytes>(random_flags(5000, 40, 2));
  expect_vector_erases<CacheLine>(random_flags(5000, 40, 3));
}

TEST(EraseFromAVector, TakesOneWithNoCapacity) {
  Vector const vector(Exec(), "subject");
  EXPECT_EQ(Bellows::erase_if(Exec(), vector, IsFlagged({1})).get(Exec()), 0);
  EXPECT_EQ(vector.size(Exec()), 0);
}

void push(Vector::ref_type const& vector, int64_t value, int64_t times) {
  Kokkos::parallel_for(
      own_label, Range(0, times),
      KOKKOS_LAMBDA(int64_t /*i*/) { static_cast<void>(vector.try_push(value)); });
}

// The host learns none of the sizes between the calls.
TEST(EraseFromAVector, SeesWhatARefPushedAndLeavesItRoom) {
  Exec const exec;
  Vector const vector(exec, "subject", 6);
  refill(vector, 4);
  auto const ref = vector.ref();
  push(ref, 4, 50);
  auto const first = Bellows::erase_if(exec, vector, IsFlagged({1, 0, 1, 0, 0, 0}));
  push(ref, 5, 1);
  auto const second = Bellows::erase_if(exec, vector, IsFlagged({0, 0, 0, 1, 0, 0}));
  EXPECT_TRUE(holds(vector.view(exec), {1, 4, 4, 5}));
  EXPECT_EQ(first.get(exec), 2);
  EXPECT_EQ(second.get(exec), 1);
  EXPECT_EQ(vector.dropped(exec), 48);
}

TEST(EraseFromAVector, KeepsTheOrderUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    int64_t const n = scramble_below(seed, sized(100000, 10000));
    int const percent = 1 << scramble_below(~seed, 7);
    expect_vector_erases<int64_t>(random_flags(n, percent, seed), exec);
  });
}

// ---- Maps

template <class Container>
struct InsertNumbers {
  typename Container::ref_type map;
  View<Bellows::InsertResult*> results;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if constexpr (std::is_same_v<Container, Set>) {
      results(i) = map.try_insert(TwelveBytes(i));
    } else {
      results(i) = map.try_insert(i - 1, 3 * (i - 1));
    }
  }
};

// Gives the map the numbers below `n`, and returns 1 for each that was new.
template <class Container>
std::vector<int> insert_numbers(Container const& map, int64_t n, Exec const& exec = {}) {
  auto const answers = uninitialised<Bellows::InsertResult*>(n);
  Kokkos::parallel_for(own_label, Range(exec, 0, n), InsertNumbers<Container>{map.ref(), answers});
  auto const results = to_host(answers, exec);
  return tabulate(n, [&](int64_t i) { return int{results[i] == Bellows::InsertResult::inserted}; });
}

Map map_of(int64_t n, Exec const& exec = {}) {
  Map map(exec, "subject", n);
  insert_numbers(map, n, exec);
  return map;
}

template <class Container>
void expect_map_erases(std::vector<int> const& flags, Exec const& exec = {}) {
  constexpr bool is_set = std::is_same_v<Container, Set>;
  int64_t const n = length(flags);
  SCOPED_TRACE(std::to_string(n) + " keys");
  Container const map(exec, "subject", n);
  insert_numbers(map, n, exec);
  IsFlagged const predicate(flags, exec);
  auto const erased = Bellows::erase_if(exec, map, predicate);
  auto const kept = survivors(
      flags, [](int64_t number) { return typename Container::key_type(number - !is_set); });
  auto const extracted = map.extract(exec);
  auto const keys = to_host(extracted.keys, exec);
  EXPECT_TRUE(same(in_order(keys), kept));
  if constexpr (!is_set) {
    EXPECT_TRUE(holds(extracted.values,
                      tabulate(length(keys), [&](int64_t k) { return 3 * keys[k]; }), exec));
  }
  EXPECT_EQ(erased.get(exec), n - length(kept));
  EXPECT_TRUE(holds(predicate.calls, std::vector<int>(n, 1), exec));
  EXPECT_EQ(map.capacity(), n);
  // A search finds each key that stayed, and there is room for all the others.
  EXPECT_TRUE(same(insert_numbers(map, n, exec), flags));
  EXPECT_EQ(map.size(exec), n);
}

TEST(EraseFromAMap, TakesEverySizeAndDensity) {
  for (int64_t const n : {int64_t{0}, int64_t{1}, int64_t{33}, sized(100000, 3000)}) {
    for (int const percent : {0, 50, 100}) {
      expect_map_erases<Map>(random_flags(n, percent, n));
      expect_map_erases<Set>(random_flags(n, percent, n));
    }
  }
}

struct IsBelow {
  int64_t limit;

  KOKKOS_FUNCTION bool operator()(int64_t key, int64_t /*value*/) const { return key < limit; }
};

TEST(EraseFromAMap, ASlidingWindowOfKeysStopsGrowing) {
  Exec const exec;
  int64_t const window = sized(1000, 200);
  int64_t const rounds = sized(1000, 20);
  Map map(exec, "subject");
  int64_t capacity = 0;
  for (int64_t round = 0; round < rounds; ++round) {
    emit_updates(map, sequence(window, round * window), Numbers(window, 5));
    ASSERT_EQ(Bellows::erase_if(exec, map, IsBelow{round * window}).get(exec),
              round == 0 ? 0 : window);
    ASSERT_EQ(map.size(exec), window);
    if (round <= 1) capacity = map.capacity();
    ASSERT_EQ(map.capacity(), capacity);
  }
  emit_updates(map, Numbers{0, rounds * window - 1}, Numbers{2, 2});
  Numbers expected(window + 1, 5);
  expected.front() = 2;
  expected.back() = 7;
  EXPECT_TRUE(same(values_by_key(map), expected));
}

using CountedSet = Bellows::AccumulateMap<Counted, void, Bellows::Op::Sum, Space, CountedTraits>;

// Returns the comparisons that it took to add `n` keys, after which it erases the `n` before them.
int64_t slide(CountedSet const& set, View<int64_t*> const& comparisons, int64_t first, int64_t n) {
  assign(comparisons, {0});
  auto const ref = set.ref();
  Kokkos::parallel_for(
      own_label, Range(first, first + n), KOKKOS_LAMBDA(int64_t i) {
        if (!ref.try_upsert({i, comparisons.data()})) Kokkos::abort("the set refused a key");
      });
  int64_t const made = to_host(comparisons)[0];
  Bellows::erase_if(
      Exec(), set, KOKKOS_LAMBDA(Counted const& key) { return key.id < first; });
  return made;
}

// A new key meets about one other in a table that is at most half full, and all in a clogged one.
TEST(EraseFromAMap, LeavesNothingForLaterSearchesToPass) {
  int64_t const n = 500;
  CountedSet const set(Exec(), "subject", 2 * n);
  auto const comparisons = uninitialised<int64_t*>(1);
  for (int64_t round = 0; round < 20; ++round) {
    ASSERT_LT(slide(set, comparisons, round * n, n), 2 * n) << "round " << round;
  }
  EXPECT_EQ(set.size(Exec()), n);
}

TEST(EraseFromAMap, LosesNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    auto const flags = random_flags(scramble_below(seed, sized(20000, 2000)), 40, seed);
    expect_map_erases<Map>(flags, exec);
    expect_map_erases<Set>(flags, exec);
  });
}

// ---- Both

TEST(Erase, NeitherWaitsNorAllocatesOnceWarm) {
  Vector const vector = vector_of(5000);
  Map const map = map_of(5000);
  IsFlagged const predicate(random_flags(5000, 50, 0));
  auto const step = [&] {
    Bellows::erase_if(Exec(), vector, predicate);
    Bellows::erase_if(Exec(), map, predicate);
  };
  EXPECT_TRUE(allocates_nothing_once_warm(step));
  if (has_instances) {
    EXPECT_TRUE(waits(0, step));
  }
}

TEST(Erase, StaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(stays_on_its_instance("subject", [](Exec const& exec) {
    expect_vector_erases<int64_t>(random_flags(5000, 50, 0), exec);
    expect_map_erases<Map>(random_flags(500, 50, 0), exec);
  }));
}

TEST(Erase, AFailedAllocationChangesNothing) {
  auto const flags = random_flags(300, 50, 0);
  auto const left = [&](bool erased, int64_t factor, int64_t first) {
    return survivors(erased ? flags : std::vector<int>(300, 0),
                     [=](int64_t number) { return factor * (first + number); });
  };
  for_each_allocation_failure([&](Attempt const& attempt) {
    Vector const vector = vector_of(300);
    bool const erased = attempt([&] { Bellows::erase_if(Exec(), vector, IsFlagged(flags)); });
    EXPECT_TRUE(holds(vector.view(Exec()), left(erased, 1, 0)));
  });
  for_each_allocation_failure([&](Attempt const& attempt) {
    Map const map = map_of(300);
    bool const erased = attempt([&] { Bellows::erase_if(Exec(), map, IsFlagged(flags)); });
    EXPECT_TRUE(same(values_by_key(map), left(erased, 3, -1)));
  });
}

TEST(Erase, EmptyHandlesThrow) {
  EXPECT_TRUE(throws_error([] { Bellows::erase_if(Exec(), Vector(), IsFlagged({1})); }));
  EXPECT_TRUE(throws_error([] { Bellows::erase_if(Exec(), Map(), IsFlagged({1})); }));
  EXPECT_TRUE(throws_error([] { Vector().resize(Exec(), 1); }));
}

// ---- resize

TEST(EraseByResize, DropsTheTailOrAddsCopies) {
  Exec const exec;
  Vector const vector = vector_of(5);
  vector.resize(exec, 2);
  EXPECT_TRUE(holds(vector.view(exec), {0, 1}));
  vector.resize(exec, 4);
  EXPECT_TRUE(holds(vector.view(exec), {0, 1, 0, 0}));
  EXPECT_EQ(vector.capacity(), 5);
  vector.resize(exec, 7, -9);
  EXPECT_TRUE(holds(vector.view(exec), {0, 1, 0, 0, -9, -9, -9}));
  vector.resize(exec, 1, -9);
  push(vector.ref(), 8, 2);
  EXPECT_TRUE(holds(vector.view(exec), {0, 8, 8}));
  vector.resize(exec, 0);
  EXPECT_EQ(vector.size(exec), 0);
}

TEST(EraseByResize, GrowsGeometrically) {
  Vector const vector(Exec(), "subject");
  auto const labels = observe([&] {
                        for (int64_t n = 0; n < 300; ++n) vector.resize(Exec(), n + 1, n);
                      }).allocations;
  EXPECT_LE(std::count(labels.begin(), labels.end(), "subject"), 16);
  EXPECT_TRUE(holds(vector.view(Exec()), sequence(300)));
}

TEST(EraseByResize, AFailureChangesNothing) {
  for_each_allocation_failure([](Attempt const& attempt) {
    Vector const vector = vector_of(3);
    EXPECT_TRUE(throws_error([&] { vector.resize(Exec(), -1); }, {"subject", "-1"}));
    Numbers expected = sequence(3);
    if (attempt([&] { vector.resize(Exec(), 100, 4); })) expected.resize(100, 4);
    EXPECT_TRUE(holds(vector.view(Exec()), expected));
  });
}

}  // namespace
}  // namespace BellowsTest::EraseTests
