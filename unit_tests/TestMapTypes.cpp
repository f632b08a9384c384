// AccumulateMap with every kind of key, value and operation. Each map type is slow to compile, so
// one type covers a kind of each.
#include <Bellows_AccumulateMap.hpp>

#include <cmath>
#include <cstring>
#include <limits>
#include <map>

#include "Updates.hpp"

namespace BellowsTest {
namespace {

namespace Op = Bellows::Op;

using Pair = Kokkos::Array<int, 2>;

struct Padded {
  std::int8_t kind;
  int64_t id;
};

// Its hash is poor on purpose: unequal keys that collide must stay apart.
struct PaddedTraits {
  static KOKKOS_FUNCTION std::uint64_t hash(Padded const& key) { return scramble(key.id / 4); }
  static KOKKOS_FUNCTION bool equal(Padded const& a, Padded const& b) {
    return a.id == b.id && a.kind == b.kind;
  }
  static KOKKOS_FUNCTION bool less(Padded const& a, Padded const& b) {
    return a.id != b.id ? a.id < b.id : a.kind < b.kind;
  }
};

struct AddWords {
  template <class T>
  KOKKOS_FUNCTION T operator()(T const& a, T const& b) const {
    T sum = a;
    for (std::size_t k = 0; k < sum.word.size(); ++k) sum.word[k] += b.word[k];
    return sum;
  }
};

// A kind names a map and numbers its keys in ascending order, from 0 to at most `most_keys`.
// `noise` differs between updates of one key.
template <class K, class V, class Operation, int64_t MostKeys = 1 << 20>
struct Arithmetic {
  using Key = K;
  using Value = V;
  using Combine = Operation;
  using Traits = Bellows::KeyTraits<K>;
  static constexpr int64_t most_keys = MostKeys;
  static constexpr int64_t offset = std::is_unsigned_v<K> ? 0 : 100;

  static Key key(int64_t number, int /*noise*/) { return Key(number - offset); }
  static int64_t number(Key const& key) { return static_cast<int64_t>(key) + offset; }
};

struct BytesToByteSums : Arithmetic<std::int8_t, std::uint8_t, Op::Sum, 228> {};
struct UnsignedToFloatMinima : Arithmetic<std::uint32_t, float, Op::Min> {};
struct DoublesToDoubleSums : Arithmetic<double, double, Op::Sum> {};
// NOLINTNEXTLINE(google-runtime-int): a type of its own, with atomics of its own
struct LongLongsToLongLongMaxima : Arithmetic<long long, long long, Op::Max> {};

struct ArraysToStructs : Arithmetic<Pair, TwelveBytes, AddWords> {
  static Key key(int64_t number, int /*noise*/) {
    return {{static_cast<int>(number / 10 - 5), static_cast<int>(number % 10 - 5)}};
  }
  static int64_t number(Key const& key) { return int64_t{key[0] + 5} * 10 + key[1] + 5; }
};

struct CacheLinesToCacheLines : Arithmetic<CacheLine, CacheLine, AddWords> {
  // Keys differ in their last word only.
  static Key key(int64_t number, int /*noise*/) {
    Key key(0);
    key.word[7] = number;
    return key;
  }
  static int64_t number(Key const& key) { return key.word[7]; }
};

struct PaddedToIntSums : Arithmetic<Padded, int, Op::Sum> {
  using Traits = PaddedTraits;
  static Key key(int64_t number, int noise) {
    Key key;
    std::memset(&key, noise, sizeof key);
    key.kind = static_cast<std::int8_t>(number % 2);
    key.id = number / 2;
    return key;
  }
  static int64_t number(Key const& key) { return key.id * 2 + key.kind; }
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
                                         Exec const& exec = {}) {
  using Value = typename Kind::Value;
  MapFor<Kind> map(exec, "subject");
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
class MapTypesOf : public testing::Test {};
using Kinds = testing::Types<BytesToByteSums, UnsignedToFloatMinima, DoublesToDoubleSums,
                             LongLongsToLongLongMaxima, ArraysToStructs, CacheLinesToCacheLines,
                             PaddedToIntSums>;
TYPED_TEST_SUITE(MapTypesOf, Kinds, );

TYPED_TEST(MapTypesOf, MatchesStdMap) {
  for_each_tuning([] {
    for (int64_t const distinct : {1, 40, 5000}) {
      ASSERT_TRUE(matches_std_map<TypeParam>(sized(10000, 1500), distinct, distinct));
    }
  });
}

TEST(MapTypes, WideKeysLoseNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    EXPECT_TRUE(matches_std_map<CacheLinesToCacheLines>(500, int64_t{1} << seed % 9, seed, exec));
  });
}

TEST(MapTypes, ZerosAreOneKeyAndNaNsAnotherThatSortsLast) {
  using Limits = std::numeric_limits<double>;
  double const nan = Limits::quiet_NaN();
  double const infinity = Limits::infinity();
  double const tiny = Limits::denorm_min();
  double all_ones = 0;
  std::memset(&all_ones, 0xff, sizeof all_ones);
  std::vector<double> const keys{nan,      0.0,      -nan,      -0.0, std::nan("77"),
                                 all_ones, infinity, -infinity, tiny, -tiny};
  MapFor<DoublesToDoubleSums> map(Exec(), "subject");
  emit_updates(map, keys, std::vector<double>(keys.size(), 1));
  auto const extracted = map.extract(Exec(), Bellows::sorted);
  ASSERT_TRUE(holds(extracted.values, {1, 1, 2, 1, 1, 4}));
  auto held = to_host(extracted.keys);
  EXPECT_TRUE(std::isnan(held.back()));
  held.pop_back();
  EXPECT_TRUE(same(held, {-infinity, -tiny, 0.0, tiny, infinity}));
}

TEST(MapTypes, ArraysOfFloatsCompareAsFloats) {
  using Key = Kokkos::Array<float, 2>;
  using Traits = Bellows::KeyTraits<Key>;
  float const nan = std::numeric_limits<float>::quiet_NaN();
  Key const a{{0.0F, nan}};
  Key const b{{-0.0F, -nan}};
  Key const c{{0.0F, 5.0F}};
  EXPECT_TRUE(Traits::equal(a, b));
  EXPECT_EQ(Traits::hash(a), Traits::hash(b));
  EXPECT_FALSE(Traits::equal(a, c));
  EXPECT_TRUE(Traits::less(c, b));
  EXPECT_FALSE(Traits::less(a, b) || Traits::less(b, a));
}

TEST(MapTypes, AnyKeepsOneOfTheValuesWhole) {
  int64_t const n = sized(20000, 2000);
  auto const keys = random_ints(n, 50, 1);
  for_each_tuning([&] {
    Bellows::AccumulateMap<int, TwelveBytes, Op::Any, Space> map(Exec(), "subject");
    emit_updates(map, keys, tabulate(n, [](int64_t i) { return TwelveBytes(i); }));
    auto const extracted = map.extract(Exec());
    auto const held = to_host(extracted.keys);
    auto const values = to_host(extracted.values);
    ASSERT_EQ(length(held), 50);
    for (int64_t k = 0; k < 50; ++k) {
      int const item = values[k].word[0];
      EXPECT_EQ(values[k], TwelveBytes(item));
      EXPECT_EQ(keys.at(item), held[k]);
    }
  });
}

// A key that is its own hash, and counts how often the map compares it.
struct Counted {
  int64_t id;
  int64_t* comparisons;
};

struct CountedTraits {
  static KOKKOS_FUNCTION std::uint64_t hash(Counted const& key) { return key.id; }
  static KOKKOS_FUNCTION bool equal(Counted const& a, Counted const& b) {
    Kokkos::atomic_add(a.comparisons, int64_t{1});
    return a.id == b.id;
  }
};

int64_t comparisons_to_fill_and_find(int64_t n, int64_t step) {
  auto const comparisons = filled<int64_t>(1, 0);
  auto const set =
      Bellows::AccumulateMap<Counted, void, Op::Sum, Space, CountedTraits>(Exec(), "subject", n)
          .ref();
  Kokkos::parallel_for(
      own_label, Range(0, n), KOKKOS_LAMBDA(int64_t i) {
        Counted const key{i * step, comparisons.data()};
        if (!set.try_upsert(key) || !set.contains(key)) Kokkos::abort("a key was lost");
      });
  return to_host(comparisons)[0];
}

// Random keys in a half-full table take about two comparisons each, and clustered ones thousands.
TEST(MapTypes, PatternedKeysDoNotCluster) {
  int64_t const n = 4096;
  for (int64_t const step :
       {int64_t{1}, int64_t{1000}, 2 * n, int64_t{1} << 32, int64_t{1} << 50}) {
    EXPECT_LT(comparisons_to_fill_and_find(n, step), 3 * n) << "step " << step;
  }
}

using Set = Bellows::AccumulateMap<TwelveBytes, void, Op::Sum, Space>;

struct EmitRemainders {
  KOKKOS_FUNCTION void operator()(int64_t i, Set::emitter_type& emit) const {
    emit(TwelveBytes(i % 777));
  }
};

// Inserts the keys below `n` that are absent, and counts them.
int64_t complete(Set::ref_type const& set, int64_t n) {
  int64_t inserted = 0;
  Kokkos::parallel_reduce(
      own_label, Range(0, n),
      KOKKOS_LAMBDA(int64_t i, int64_t & count) {
        if (!set.contains(TwelveBytes(i)) && set.try_upsert(TwelveBytes(i))) ++count;
      },
      inserted);
  return inserted;
}

TEST(MapTypes, ASetHoldsEachKeyOnce) {
  for_each_tuning([] {
    Exec const exec;
    Set set(exec, "subject");
    Bellows::parallel_emit("members", Range(0, 5000), set, Bellows::repeatable, EmitRemainders{});
    EXPECT_EQ(set.size(exec), 777);
    set.reserve(exec, 1000);
    EXPECT_EQ(complete(set.ref(), 1000), 223);
    auto const expected = tabulate(1000, [](int64_t i) { return TwelveBytes(i); });
    EXPECT_TRUE(same(in_order(to_host(set.extract(exec).keys)), expected));
    auto const keys = uninitialised<TwelveBytes*>(1000);
    EXPECT_EQ(set.extract(exec, keys, Bellows::sorted).get(exec), 1000);
    EXPECT_TRUE(holds(keys, expected));
  });
}

}  // namespace
}  // namespace BellowsTest
