#include <Bellows_Offsets.hpp>

#include <limits>

#include "Observe.hpp"

namespace BellowsTest::OffsetsTests {
namespace {

constexpr int two_to_the_30 = 1 << 30;

template <class Offset = int64_t, class Count>
std::vector<Offset> running_sums(std::vector<Count> const& counts) {
  std::vector<Offset> sums{0};
  for (Count const count : counts) sums.push_back(sums.back() + count);
  return sums;
}

TEST(Offsets, MatchRunningSumsAtEveryBoundary) {
  auto sizes = boundary_sizes();
  sizes.push_back(sized(1000003, 20011));
  for_each_tuning([&] {
    for (int64_t const n : sample(sizes, 2)) {
      SCOPED_TRACE(std::to_string(n) + " counts");
      auto const counts = random_ints(n, 17, n);
      auto const in = to_device(counts);
      auto const expected = running_sums(counts);
      ASSERT_TRUE(holds(Bellows::offsets_from_counts(Exec(), in), expected));
      auto const out = filled(n + 1, -1);
      ASSERT_EQ(Bellows::offsets_from_counts(Exec(), in, out).get(Exec()), expected.back());
      ASSERT_TRUE(holds(out, running_sums<int>(counts)));
    }
  });
}

TEST(Offsets, TotalsNeedNotFitTheTypeOfTheCounts) {
  auto const counts = filled(3, two_to_the_30);
  EXPECT_EQ(to_host(Bellows::offsets_from_counts(Exec(), counts)).back(), 3221225472);
  auto const bytes = std::vector<std::uint8_t>(10000, 255);
  EXPECT_TRUE(holds(Bellows::offsets_from_counts(Exec(), to_device(bytes)), running_sums(bytes)));
  auto const huge = tabulate(20000, [](int64_t i) { return scramble_below(i, int64_t{1} << 40); });
  EXPECT_TRUE(holds(Bellows::offsets_from_counts(Exec(), to_device(huge)), running_sums(huge)));
}

TEST(Offsets, NarrowOffsetsThrowExactlyWhenTheTotalDoesNotFit) {
  auto const narrow = [](std::vector<int> const& counts) {
    return to_host(Bellows::offsets_from_counts<int>(Exec(), to_device(counts)));
  };
  EXPECT_EQ(narrow({two_to_the_30, two_to_the_30 - 1}).back(), std::numeric_limits<int>::max());
  EXPECT_TRUE(throws_error([&] { narrow(std::vector<int>(2, two_to_the_30)); }, {"2147483648"}));
  EXPECT_TRUE(throws_error([&] { narrow(std::vector<int>(3, two_to_the_30)); }, {"3221225472"}));
  EXPECT_TRUE(throws_error([&] { narrow(std::vector<int>(4, two_to_the_30)); }, {"4294967296"}));
}

TEST(Offsets, ReadAndWriteSubviewsAtAnyOffset) {
  auto const counts = random_ints(20000, 9, 1);
  auto const in = to_device(counts);
  auto const out = filled(20004, -1);
  for (int const skip : {1, 2, 3}) {
    View<int*> const part(out, std::pair(4 - skip, 20005 - 2 * skip));
    Bellows::offsets_from_counts(Exec(), View<int*>(in, std::pair(skip, 20000)), part);
    EXPECT_TRUE(holds(part, running_sums<int>(std::vector(counts.begin() + skip, counts.end()))));
  }
}

TEST(Offsets, RejectAnOutputThatIsTooShort) {
  EXPECT_TRUE(throws_error(
      [] { Bellows::offsets_from_counts(Exec(), filled(41, 1), filled(41, 0)); }, {"41", "42"}));
}

TEST(Offsets, ReplaceTheirCountsInPlace) {
  auto const both = to_device<int>({2, 5, 1, -1});
  View<int*> const counts(both, std::pair(0, 3));
  EXPECT_EQ(Bellows::offsets_from_counts(Exec(), counts, both).get(Exec()), 8);
  EXPECT_TRUE(holds(both, {0, 2, 7, 8}));
}

TEST(Offsets, RefillingNeitherAllocatesNorWaitsNorStrays) {
  auto const counts = filled(100000, 2);
  auto const out = filled(100001, 0);
  auto const refill = [&] { Bellows::offsets_from_counts(Exec(), counts, out); };
  EXPECT_TRUE(allocates_nothing_once_warm(refill));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, refill));
  EXPECT_TRUE(stays_on_its_instance(
      "offsets", [&](Exec const& exec) { Bellows::offsets_from_counts<int>(exec, counts); }));
}

TEST(Offsets, SurviveAllocationFailure) {
  auto const counts = random_ints(sized(40000, 10000), 9, 2);
  for_each_allocation_failure([&](Attempt const& attempt) {
    auto const scan = [&] {
      EXPECT_TRUE(
          holds(Bellows::offsets_from_counts(Exec(), to_device(counts)), running_sums(counts)));
    };
    attempt(scan);
    scan();
  });
}

TEST(Offsets, AreRightUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    auto const counts = random_ints(scramble_below(seed, sized(40000, 5000)), 100, seed);
    auto const offsets = Bellows::offsets_from_counts(exec, to_device(counts, exec));
    EXPECT_TRUE(holds(offsets, running_sums(counts), exec));
  });
}

TEST(OffsetsDeathTest, ATotalThatDoesNotFitTheCallersOutput) {
  expect_abort([] { Bellows::offsets_from_counts(Exec(), filled(3, two_to_the_30), filled(4, 0)); },
               "3221225472");
}

TEST(OffsetsDeathTest, ANegativeCount) {
  expect_abort(
      [] {
        Bellows::offsets_from_counts(Exec(), to_device<int>({9, -7, 9}));
      },
      "negative");
}

}  // namespace
}  // namespace BellowsTest::OffsetsTests
