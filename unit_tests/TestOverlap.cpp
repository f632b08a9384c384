#include <Bellows_Argwhere.hpp>
#include <Bellows_Offsets.hpp>
#include <impl/base/Bellows_Overlap.hpp>

#include <set>

#include "Observe.hpp"

namespace BellowsTest::OverlapTests {
namespace {

using Bellows::Impl::footprint;
using Bellows::Impl::overlap;

template <class T>
using HostMatrix = Kokkos::View<T**, Kokkos::LayoutStride, Kokkos::HostSpace>;

// A matrix with any strides, somewhere in the first 1,000 elements of `memory`.
template <class T>
HostMatrix<T> random_matrix(void* memory, std::mt19937& random) {
  Kokkos::LayoutStride layout;
  for (int r = 0; r < 2; ++r) {
    layout.dimension[r] = random() % 7;
    layout.stride[r] = 1 + random() % (random() % 2 == 0 ? 6 : 40);
  }
  return HostMatrix<T>(static_cast<T*>(memory) + random() % 30, layout);
}

template <class T>
std::set<char const*> bytes_in(HostMatrix<T> const& matrix, int first, int rows) {
  std::set<char const*> bytes;
  for (int i = first; i < std::min(first + rows, matrix.extent_int(0)); ++i) {
    for (int j = 0; j < matrix.extent_int(1); ++j) {
      for (std::size_t b = 0; b < sizeof(T); ++b) {
        bytes.insert(reinterpret_cast<char const*>(&matrix(i, j)) + b);
      }
    }
  }
  return bytes;
}

TEST(Overlap, IsFoundExactlyWhenAByteIsShared) {
  std::vector<TwelveBytes> memory(1000);
  std::mt19937 random(1);
  int shared = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    auto const a = random_matrix<TwelveBytes>(memory.data(), random);
    auto const b = random_matrix<int64_t>(memory.data(), random);
    int const first = static_cast<int>(random() % 3);
    auto const in_a = bytes_in(a, first, 4);
    auto const in_b = bytes_in(b, 0, 7);
    bool const expected = std::any_of(in_a.begin(), in_a.end(),
                                      [&](char const* byte) { return in_b.count(byte) > 0; });
    ASSERT_EQ(overlap(footprint(a, first, 4), footprint(b)), expected) << "trial " << trial;
    ASSERT_EQ(overlap(footprint(b), footprint(a, first, 4)), expected) << "trial " << trial;
    ASSERT_FALSE(expected && Bellows::Impl::lie_apart(a, b)) << "trial " << trial;
    shared += expected ? 1 : 0;
  }
  EXPECT_GT(shared, 300);
  EXPECT_LT(shared, 2700);
}

// Where a rank-1 View lies in an array, in its own elements.
struct Place {
  int64_t first;
  int64_t stride;

  int64_t operator()(int64_t i) const { return first + i * stride; }
};

template <class T>
View<T*, Kokkos::LayoutStride> view_at(void* memory, Place place, int64_t size) {
  return View<T*, Kokkos::LayoutStride>(static_cast<T*>(memory) + place.first,
                                        Kokkos::LayoutStride(size, place.stride));
}

// Several tiles, however the library is tuned.
constexpr int64_t items = 20011;
constexpr int64_t array_size = 4 * items;

// Calls test(in, out) with Views that coincide, are shifted either way, differ in stride either
// way, interleave, and lie apart.
void for_each_arrangement(std::function<void(Place, Place)> const& test) {
  std::vector<std::pair<Place, Place>> const pairs{
      {{0, 1}, {0, 1}}, {{0, 1}, {1, 1}}, {{0, 1}, {9000, 1}},  {{0, 1}, {0, 2}},
      {{5, 1}, {0, 3}}, {{0, 2}, {1, 2}}, {{0, 1}, {items, 1}}, {{0, 2}, {3, 1}}};
  for_each_tuning([&] {
    for (auto const& [a, b] : sample(pairs)) {
      SCOPED_TRACE(testing::PrintToString(std::array{a.first, a.stride, b.first, b.stride}));
      test(a, b);
      test(b, a);
    }
  });
}

struct NotThird {
  KOKKOS_FUNCTION bool operator()(int64_t value) const { return value % 3 != 0; }
};

TEST(Overlap, CopyIfIsRight) {
  auto const before = random_ints(array_size, 1000000, 1);
  for_each_arrangement([&](Place in, Place out) {
    auto expected = before;
    int64_t kept = 0;
    for (int64_t i = 0; i < items; ++i) {
      if (NotThird()(before[in(i)])) expected[out(kept++)] = before[in(i)];
    }
    auto const array = to_device(before);
    auto const count = Bellows::copy_if(Exec(), view_at<int>(array.data(), in, items),
                                        view_at<int>(array.data(), out, items), NotThird());
    EXPECT_EQ(count.get(Exec()), kept);
    EXPECT_TRUE(holds(array, expected));
  });
}

TEST(Overlap, OffsetsAreRight) {
  auto const before = random_ints(array_size, 9, 2);
  for_each_arrangement([&](Place in, Place out) {
    auto expected = before;
    int sum = 0;
    for (int64_t i = 0; i <= items; sum += before[in(i++)]) expected[out(i)] = sum;
    auto const array = to_device(before);
    Bellows::offsets_from_counts(Exec(), view_at<int>(array.data(), in, items),
                                 view_at<int>(array.data(), out, items + 1));
    EXPECT_TRUE(holds(array, expected));
  });
}

TEST(Overlap, OffsetsMayBeWiderThanTheCountsUnderThem) {
  auto const array = filled(items + 1, int64_t{0x0303030303030303});
  Bellows::offsets_from_counts(Exec(), view_at<std::uint8_t>(array.data(), {1, 1}, items), array);
  EXPECT_TRUE(holds(array, tabulate(items + 1, [](int64_t i) { return 3 * i; })));
}

TEST(Overlap, InPlaceAndInterleavedViewsNeedNoCopy) {
  auto const array = filled(2 * items + 2, 1);
  auto const workspace = [&](Place out) {
    Observed const observed = observe_cold([&] {
      Bellows::copy_if(Exec(), view_at<int>(array.data(), {0, 2}, items),
                       view_at<int>(array.data(), out, items), NotThird());
    });
    return observed.peak_bytes;
  };
  ScopedOverrides const overrides;
  overrides->on_chip_bytes.reset();
  int64_t const copy = items * int64_t{sizeof(int)};
  EXPECT_LT(workspace({0, 2}), copy);
  EXPECT_LT(workspace({1, 2}), copy);
  EXPECT_GE(workspace({2, 2}), copy);
}

TEST(Overlap, ArgwhereMayWriteOverItsInput) {
  auto const array = to_device(tabulate(items + 7, [](int64_t i) { return i % 2; }));
  View<int64_t**, Kokkos::LayoutLeft> const out(array.data() + 7, items / 2, 1);
  Bellows::argwhere(Exec(), view_at<int64_t>(array.data(), {0, 1}, items), out);
  EXPECT_TRUE(holds(out, tabulate(items / 2, [](int64_t k) { return 2 * k + 1; })));
}

TEST(Overlap, GatherIsRightUnlessTheViewsStartTogether) {
  auto const before = random_ints(array_size, 1000000, 3);
  for_each_arrangement([&](Place in, Place out) {
    auto const selection = Bellows::select("subject", Range(4, items), NotThird());
    auto const array = to_device(before);
    auto const gather = [&] {
      selection.gather(Exec(), view_at<int>(array.data(), in, items),
                       view_at<int>(array.data(), out, items / 2));
    };
    auto expected = before;
    if (in.first == out.first) {
      EXPECT_TRUE(throws_error(gather, {"subject", "compact"}));
    } else {
      gather();
      for (int64_t i = 4, kept = 0; kept < items / 2; ++i) {
        if (NotThird()(i)) expected[out(kept++)] = before[in(i)];
      }
    }
    EXPECT_TRUE(holds(array, expected));
  });
}

TEST(Overlap, CompactTakesColumnsOfOneMatrixButNoElementTwice) {
  auto const selection = Bellows::select("subject", Range(0, 3), NotThird());
  auto const array = to_device<int>({0, 1, 2, 3, 4, 5, 6});
  View<int**, Kokkos::LayoutRight> const matrix(array.data(), 3, 2);
  auto const at = [&](Place place) { return view_at<int>(array.data(), place, 3); };
  EXPECT_TRUE(throws_error([&] { selection.compact(Exec(), matrix, at({1, 2})); }, {"twice"}));
  EXPECT_TRUE(throws_error([&] { selection.compact(Exec(), at({0, 1}), at({2, 1})); }, {"twice"}));
  EXPECT_TRUE(holds(array, {0, 1, 2, 3, 4, 5, 6}));
  selection.compact(Exec(), at({0, 2}), at({1, 2}));
  EXPECT_TRUE(holds(array, {2, 3, 4, 5, 4, 5, 6}));
}

}  // namespace
}  // namespace BellowsTest::OverlapTests
