// The radix sort on its own, and the order in which it reads each kind of key.
#include <impl/primitives/Bellows_RadixSort.hpp>

#include <cmath>
#include <limits>

#include "Support.hpp"

namespace BellowsTest::RadixSortTests {
namespace {

namespace Impl = Bellows::Impl;

using Item = Impl::Keyed<std::uint64_t, int64_t>;
using Pair = std::pair<std::uint64_t, int64_t>;

// Leaves out the items with a negative payload.
struct Source : Impl::RadixBuffer<Item> {
  KOKKOS_FUNCTION static bool keeps(int64_t /*i*/, Item const& item) { return item.payload >= 0; }
};

// Sorts `n` items whose keys are random in the bits of `varying`, and the same in all others. One
// in `drop_one_in` is left out, or none.
testing::AssertionResult sorts(int64_t n, int bits, std::uint64_t varying,
                               int64_t drop_one_in = 0) {
  auto const input = tabulate(n, [&](int64_t i) {
    bool const dropped = drop_one_in != 0 && scramble_below(~i, drop_one_in) == 0;
    std::uint64_t const key = (scramble(n + i) & varying) | (scramble(n) & ~varying);
    return Item{key << (64 - bits) >> (64 - bits), dropped ? -1 : i};
  });
  std::vector<Pair> expected;
  for (Item const& item : input) {
    if (item.payload >= 0) expected.emplace_back(item.key, item.payload);
  }

  auto const items = to_device(input);
  auto const out = filled(length(expected), Item{});
  auto const size = filled(1, int64_t{-1});
  Impl::radix_sort(Exec(), "subject", Source{{items.data()}}, n, bits, out.data(), length(expected),
                   size.data());
  EXPECT_TRUE(holds(size, {length(expected)}));
  auto const result = to_host(out);
  auto const pair_at = [&](int64_t k) { return Pair(result[k].key, result[k].payload); };
  return same(tabulate(length(result), pair_at), in_order(expected))
         << " (" << n << " items, " << bits << " bits, varying " << varying << ")";
}

constexpr std::uint64_t all_bits = ~std::uint64_t{0};

// The tunings make tiles short, and portions two tiles long.
TEST(RadixSort, IsStableAcrossTilesAndPortions) {
  for_each_tuning([] {
    for (int64_t const drop_one_in : {0, 1, 3}) {
      ASSERT_TRUE(sorts(sized(40001, 1301), 10, all_bits, drop_one_in));
    }
  });
}

// Only a large input has the longest runs, which a warp that keeps all its items ranks apart.
TEST(RadixSort, RanksWholeRuns) {
  ScopedOverrides const forced;
  forced->tile_items = int64_t{1} << 20;
  for (int64_t const drop_one_in : {0, 500}) {
    EXPECT_TRUE(sorts(sized(70001, 4500), 16, all_bits, drop_one_in));
  }
}

// Each mask leaves another number of passes, and so swaps the buffers differently.
TEST(RadixSort, SkipsDigitsInWhichAllAgree) {
  ScopedOverrides const forced;
  forced->tile_items = 64;
  for (std::uint64_t const varying : {0x0UL, 0x100UL, 0x0300010000UL, 0x8001018001UL}) {
    EXPECT_TRUE(sorts(700, 40, varying));
  }
  EXPECT_TRUE(sorts(700, 64, 0x8000000100000000));
}

struct Fixed {
  int const key;
  int const payload;
};
static_assert(!std::is_copy_assignable_v<Fixed>);

TEST(RadixSort, MovesItemsThatHaveNoAssignment) {
  constexpr int64_t n = 9000;
  auto const key_of = [](int64_t i) { return static_cast<int>(n - 1 - i); };
  auto const pairs = tabulate(
      2 * n, [&](int64_t k) { return k % 2 == 0 ? key_of(k / 2) : static_cast<int>(k / 2); });
  auto const input = to_device(pairs);
  auto const out = filled(2 * n, -1);
  Impl::radix_sort(Exec(), "subject",
                   Impl::RadixBuffer<Fixed>{reinterpret_cast<Fixed*>(input.data())}, n, 16,
                   reinterpret_cast<Fixed*>(out.data()), n);
  EXPECT_TRUE(holds(out, tabulate(2 * n, [&](int64_t k) {
                      return k % 2 == 0 ? static_cast<int>(k / 2) : key_of(k / 2);
                    })));
}

// The digits of these keys, most significant first, ascend as the keys do.
template <class Key>
testing::AssertionResult digits_ascend(std::vector<Key> const& keys) {
  Impl::RadixDigits const digits(Impl::RadixKey<Key>::bits, 8);
  auto const digits_of = [&](Key const& key) {
    return tabulate(digits.count,
                    [&](int64_t d) { return digits[digits.count - 1 - static_cast<int>(d)](key); });
  };
  for (std::size_t k = 1; k < keys.size(); ++k) {
    if (digits_of(keys[k - 1]) >= digits_of(keys[k])) return testing::AssertionFailure() << k;
  }
  return testing::AssertionSuccess();
}

TEST(RadixSort, ReadsNumbersAndArraysInTheirOrder) {
  using Limits = std::numeric_limits<int64_t>;
  float const infinity = std::numeric_limits<float>::infinity();
  float const nan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_TRUE(digits_ascend<bool>({false, true}));
  EXPECT_TRUE(digits_ascend<std::int16_t>({-32768, -256, -1, 0, 255, 256, 32767}));
  EXPECT_TRUE(digits_ascend<std::uint32_t>({0, 0x7fffffff, 0x80000000, 0xffffffff}));
  EXPECT_TRUE(digits_ascend<int64_t>({Limits::min(), -1, 0, int64_t{1} << 32, Limits::max()}));
  EXPECT_TRUE(digits_ascend<float>({-infinity, -2, -1.5, -0.0F, 1e-45F, 1, infinity, -nan}));
  EXPECT_TRUE((digits_ascend<Kokkos::Array<float, 3>>(
      {{{-1, 9, 9}}, {{0.0F, -1, 9}}, {{-0.0F, 1, -2}}, {{0.0F, 1, nan}}, {{nan, -9, -9}}})));
  using Nested = Kokkos::Array<Kokkos::Array<std::int8_t, 2>, 2>;
  auto const nested = [](std::array<std::int8_t, 4> bytes) {
    return Impl::from_bytes<Nested>(bytes);
  };
  EXPECT_TRUE(digits_ascend<Nested>({nested({-1, 5, 5, 5}), nested({0, -1, 5, 5}),
                                     nested({0, 0, -1, 5}), nested({0, 0, 0, -1}), nested({})}));
}

struct DerivedTraits : Bellows::KeyTraits<int> {};
template <class Key, class Traits = Bellows::KeyTraits<Key>>
constexpr bool has_radix_order = Impl::has_radix_order<Traits, Key>;
static_assert(has_radix_order<int> && has_radix_order<Kokkos::Array<double, 3>>);
static_assert(!has_radix_order<int, DerivedTraits> && !has_radix_order<TwelveBytes> &&
              !has_radix_order<Kokkos::Array<TwelveBytes, 2>>);

}  // namespace
}  // namespace BellowsTest::RadixSortTests
