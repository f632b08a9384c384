// AccumulateMap with arrays and structs as keys and values.
#include <cstring>

#include "MapKinds.hpp"
#include "Splitting.hpp"

namespace BellowsTest::MapStructsTests {
namespace {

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

struct ArraysToStructs : MapKind<Pair, TwelveBytes, AddWords> {
  static Key key(int64_t number, int /*noise*/) {
    return {{static_cast<int>(number / 10 - 5), static_cast<int>(number % 10 - 5)}};
  }
  static int64_t number(Key const& key) { return int64_t{key[0] + 5} * 10 + key[1] + 5; }
};

struct CacheLinesToCacheLines : MapKind<CacheLine, CacheLine, AddWords> {
  // Keys differ in their last word only.
  static Key key(int64_t number, int /*noise*/) {
    Key key(0);
    key.word[7] = number;
    return key;
  }
  static int64_t number(Key const& key) { return key.word[7]; }
};

struct PaddedToIntSums : MapKind<Padded, int, Op::Sum> {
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
class MapStructsOf : public testing::Test {};
using Kinds = testing::Types<ArraysToStructs, CacheLinesToCacheLines, PaddedToIntSums>;
TYPED_TEST_SUITE(MapStructsOf, Kinds, );

TYPED_TEST(MapStructsOf, MatchesStdMap) { expect_hot_and_distinct_keys_to_match<TypeParam>(); }

TYPED_TEST(MapStructsOf, MatchesStdMapWhenItsUpdatesAreSplit) {
  BELLOWS_SKIP_WITHOUT_WARPS();
  constexpr int64_t keys = 16384;
  Splitting const overrides(keys * sizeof(Update<MapFor<TypeParam>>) / 2);
  EXPECT_GE(logs([] { EXPECT_TRUE(matches_std_map<TypeParam>(2 * keys, keys, 1, {}, keys)); }), 1);
}

TEST(MapStructs, WideKeysLoseNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    EXPECT_TRUE(matches_std_map<CacheLinesToCacheLines>(sized(500, 300), int64_t{1} << seed % 9,
                                                        seed, exec));
  });
}

TEST(MapStructs, AnyKeepsOneOfTheValuesWhole) {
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

TEST(MapStructs, ASetHoldsEachKeyOnce) {
  for_each_tuning([] {
    Exec const exec;
    Set set(exec, "subject");
    Bellows::parallel_emit("members", Range(0, 5000), set, Bellows::at_most(1), EmitRemainders{});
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

struct NeverEqual : PaddedTraits {
  static KOKKOS_FUNCTION bool equal(Padded const& /*a*/, Padded const& /*b*/) { return false; }
};

using UnequalSet = Bellows::AccumulateMap<Padded, void, Op::Sum, Space, NeverEqual>;

struct EmitPadded {
  KOKKOS_FUNCTION void operator()(int64_t i, UnequalSet::emitter_type& emit) const {
    emit(Padded{0, i});
  }
};

TEST(MapStructsDeathTest, SortingAKeyThatDiffersFromItself) {
  expect_abort(
      [] {
        UnequalSet set(Exec(), "subject", 10);
        Bellows::parallel_emit("fill", Kokkos::RangePolicy<Exec>(0, 1), set, EmitPadded{});
        set.extract(Exec(), Bellows::sorted);
      },
      "a key differs from itself");
}

}  // namespace
}  // namespace BellowsTest::MapStructsTests
