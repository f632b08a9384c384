// AccumulateMap with numbers as keys.
#include <cmath>
#include <cstring>
#include <limits>

#include "CountedKey.hpp"
#include "MapKinds.hpp"

namespace BellowsTest::MapNumbersTests {
namespace {

template <class K, class V, class Operation, int64_t MostKeys = 1 << 20>
struct Arithmetic : MapKind<K, V, Operation, MostKeys> {
  static constexpr int64_t offset = std::is_unsigned_v<K> ? 0 : 100;

  static K key(int64_t number, int /*noise*/) { return K(number - offset); }
  static int64_t number(K key) { return static_cast<int64_t>(key) + offset; }
};

struct BytesToByteSums : Arithmetic<std::int8_t, std::uint8_t, Op::Sum, 228> {};
struct UnsignedToFloatMinima : Arithmetic<std::uint32_t, float, Op::Min> {};
struct DoublesToDoubleSums : Arithmetic<double, double, Op::Sum> {};
struct LongLongsToLongLongMaxima : Arithmetic<long long, long long, Op::Max> {};

template <class Kind>
class MapNumbersOf : public testing::Test {};
using Kinds = testing::Types<BytesToByteSums, UnsignedToFloatMinima, DoublesToDoubleSums,
                             LongLongsToLongLongMaxima>;
TYPED_TEST_SUITE(MapNumbersOf, Kinds, );

TYPED_TEST(MapNumbersOf, MatchesStdMap) { expect_hot_and_distinct_keys_to_match<TypeParam>(); }

TEST(MapNumbers, ZerosAreOneKeyAndNaNsAnotherThatSortsLast) {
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

TEST(MapNumbers, ArraysOfFloatsCompareAsFloats) {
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
TEST(MapNumbers, PatternedKeysDoNotCluster) {
  int64_t const n = 4096;
  for (int64_t const step :
       {int64_t{1}, int64_t{1000}, 2 * n, int64_t{1} << 32, int64_t{1} << 50}) {
    EXPECT_LT(comparisons_to_fill_and_find(n, step), 3 * n) << "step " << step;
  }
}

}  // namespace
}  // namespace BellowsTest::MapNumbersTests
