#include <Bellows_CopyIf.hpp>

#include "Masks.hpp"
#include "Observe.hpp"

namespace BellowsTest::CopyIfTests {
namespace {

// Counts its calls.
struct IsOdd {
  View<int*> calls;

  explicit IsOdd(Exec const& exec = {}) : calls(filled(1, 0, exec)) {}

  template <class T>
  KOKKOS_FUNCTION bool operator()(T const& value) const {
    Kokkos::atomic_add(&calls(0), 1);
    if constexpr (std::is_integral_v<T>) {
      return value % 2 != 0;
    } else {
      return value.word[0] % 2 != 0;
    }
  }
};

// Distinct values that are odd where the mask is set.
template <class T>
View<T*> input_for(Mask const& mask, Exec const& exec = {}) {
  return to_device(tabulate(length(mask), [&](int64_t i) { return T(2 * i + mask[i]); }), exec);
}

template <class T>
std::vector<T> kept_by(Mask const& mask) {
  auto const kept = positions(mask);
  return tabulate(length(kept), [&](int64_t k) { return T(2 * kept[k] + 1); });
}

template <class T>
class CopyIfOf : public testing::Test {};
using Elements = testing::Types<int, std::uint8_t, TwelveBytes, CacheLine>;
TYPED_TEST_SUITE(CopyIfOf, Elements, );

TYPED_TEST(CopyIfOf, KeepsTheOrderAndTestsEachValueOnce) {
  for_each_mask([](Mask const& mask) {
    IsOdd const is_odd;
    EXPECT_TRUE(holds(Bellows::copy_if(Exec(), input_for<TypeParam>(mask), is_odd),
                      kept_by<TypeParam>(mask)));
    EXPECT_TRUE(holds(is_odd.calls, {static_cast<int>(mask.size())}));
  });
}

TYPED_TEST(CopyIfOf, RefillsItsOwnInput) {
  for_each_mask([](Mask const& mask) {
    auto const values = input_for<TypeParam>(mask);
    IsOdd const is_odd;
    int64_t const count = Bellows::copy_if(Exec(), values, values, is_odd).get(Exec());
    ASSERT_EQ(count, length(positions(mask)));
    EXPECT_TRUE(
        holds(View<TypeParam*>(values, std::pair(int64_t{0}, count)), kept_by<TypeParam>(mask)));
    EXPECT_TRUE(holds(is_odd.calls, {static_cast<int>(mask.size())}));
  });
}

TYPED_TEST(CopyIfOf, RefillingFillsWhatFitsAndCountsAll) {
  TypeParam const untouched(2);
  for_each_mask([&](Mask const& mask) {
    auto const in = input_for<TypeParam>(mask);
    auto const kept = kept_by<TypeParam>(mask);
    for (int64_t const room : {length(kept) / 2, length(kept) + 1}) {
      auto const memory = to_device(std::vector<TypeParam>(kept.size() + 2, untouched));
      View<TypeParam*> const out(memory, std::pair(int64_t{0}, room));
      EXPECT_EQ(Bellows::copy_if(Exec(), in, out, IsOdd()).get(Exec()), length(kept));
      auto expected = kept;
      expected.resize(room, untouched);
      expected.resize(memory.size(), untouched);
      EXPECT_TRUE(holds(memory, expected)) << "room for " << room;
    }
  });
}

// Compacts the first `size` values of an array with room for `most`, which are those of the mask
// and then odd ones. The new size replaces the old.
template <class T>
void expect_compaction(Mask mask, int64_t size, int64_t most, Exec const& exec = {}) {
  int64_t const tested = length(mask);
  auto expected = kept_by<T>(mask);
  int64_t const kept = length(expected);
  mask.resize(most + 1, 1);
  auto const values = input_for<T>(mask, exec);
  auto const before = to_host(values, exec);
  expected.insert(expected.end(), before.begin() + kept, before.end());

  auto const counts = to_device<int64_t>({size, -1}, exec);
  IsOdd const is_odd(exec);
  Bellows::Impl::compact_in_place(exec, "subject", values.data(),
                                  {counts.data(), most, counts.data(), counts.data() + 1}, is_odd);
  EXPECT_TRUE(holds(counts, {kept, tested - kept}, exec));
  EXPECT_TRUE(holds(values, expected, exec));
  EXPECT_TRUE(holds(is_odd.calls, {static_cast<int>(tested)}, exec));
}

TYPED_TEST(CopyIfOf, CompactionTakesItsCountFromTheDevice) {
  for_each_mask([](Mask const& mask) {
    int64_t const size = length(mask);
    expect_compaction<TypeParam>(mask, size, size + sized(9000, 3000));
    expect_compaction<TypeParam>(mask, size + 5, size);
  });
}

TEST(CopyIf, CompactionWithACountOnTheDeviceIsRightUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    int64_t const most = sized(60000, 10000);
    Mask const mask = random_mask(scramble_below(seed, most),
                                  static_cast<int>(scramble_below(~seed, 1000)), seed);
    expect_compaction<int>(mask, length(mask), most, exec);
  });
}

TEST(CopyIf, CompactionWithACountOnTheDeviceNeitherAllocatesNorWaits) {
  auto const values = filled(100000, 1);
  auto const counts = to_device<int64_t>({70000, -1, -1});
  IsOdd const is_odd;
  auto const compact = [&] {
    Bellows::Impl::compact_in_place(Exec(), "subject", values.data(),
                                    {counts.data(), 100000, counts.data() + 1, counts.data() + 2},
                                    is_odd);
  };
  EXPECT_TRUE(allocates_nothing_once_warm(compact));
  EXPECT_TRUE(holds(counts, {70000, 70000, 0}));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, compact));
}

TEST(CopyIf, ReadsSubviewsAtAnyOffset) {
  Mask const mask(20000, 1);
  auto const in = input_for<int>(mask);
  auto const all = kept_by<int>(mask);
  for (int const skip : {1, 2, 3}) {
    View<int*> const part(in, std::pair(skip, 20000 - skip));
    EXPECT_TRUE(
        holds(Bellows::copy_if(Exec(), part, IsOdd()), {all.begin() + skip, all.end() - skip}));
  }
}

TEST(CopyIf, ReadsAndWritesStridedViews) {
  auto const table = uninitialised<int* [2], Kokkos::LayoutRight>(4);
  assign(table, {2, 0, 3, 0, 4, 0, 5, 0});
  auto const count = Bellows::copy_if(Exec(), Kokkos::subview(table, Kokkos::ALL, 0),
                                      Kokkos::subview(table, Kokkos::ALL, 1), IsOdd());
  EXPECT_EQ(count.get(Exec()), 2);
  EXPECT_TRUE(holds(table, {2, 3, 3, 5, 4, 0, 5, 0}));
}

TEST(CopyIf, RefillingNeitherAllocatesNorWaitsNorStrays) {
  auto const in = input_for<int>(random_mask(100000, 100, 1));
  auto const out = uninitialised<int*>(100000);
  IsOdd const is_odd;
  auto const refill = [&] { Bellows::copy_if(Exec(), in, out, is_odd); };
  EXPECT_TRUE(allocates_nothing_once_warm(refill));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, refill));
  EXPECT_TRUE(stays_on_its_instance("copy_if",
                                    [&](Exec const& exec) { Bellows::copy_if(exec, in, is_odd); }));
}

TEST(CopyIf, SurvivesAllocationFailure) {
  Mask const mask = random_mask(40000, 100, 2);
  auto const in = input_for<int>(mask);
  for_each_allocation_failure([&](Attempt const& attempt) {
    auto const copy = [&] {
      EXPECT_TRUE(holds(Bellows::copy_if(Exec(), in, IsOdd()), kept_by<int>(mask)));
    };
    attempt(copy);
    copy();
  });
}

TEST(CopyIf, IsRightUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Mask const mask = random_mask(scramble_below(seed, sized(40000, 5000)),
                                  static_cast<int>(scramble_below(~seed, 1000)), seed);
    auto const kept = Bellows::copy_if(exec, input_for<int>(mask, exec), IsOdd(exec));
    EXPECT_TRUE(holds(kept, kept_by<int>(mask), exec));
  });
}

// On a CPU, tiles that stage their values and tiles that pass them through run side by side.
TEST(CopyIf, RefillsWideValuesInPlaceUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Mask const mask = random_mask(scramble_below(seed, sized(20000, 3000)),
                                  static_cast<int>(scramble_below(~seed, 1000)), seed);
    auto const values = input_for<CacheLine>(mask, exec);
    int64_t const count = Bellows::copy_if(exec, values, values, IsOdd(exec)).get(exec);
    ASSERT_EQ(count, length(positions(mask)));
    EXPECT_TRUE(holds(View<CacheLine*>(values, std::pair(int64_t{0}, count)),
                      kept_by<CacheLine>(mask), exec));
  });
}

}  // namespace
}  // namespace BellowsTest::CopyIfTests
