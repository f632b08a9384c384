// With enough items for each thread, a vector's first values are held until a batch of items ends.
#include <Bellows_AppendVector.hpp>

#include "Support.hpp"

namespace BellowsTest::BatchesTests {
namespace {

// Most items emit nothing or one value, and a few emit three.
KOKKOS_FUNCTION int values_of(int64_t item) {
  int64_t const draw = scramble_below(item, 64);
  return draw == 0 ? 3 : static_cast<int>(draw % 2);
}

template <class T>
KOKKOS_FUNCTION T value_of(int64_t item, int k) {
  return T(static_cast<int64_t>(scramble(3 * item + k) >> 1));
}

KOKKOS_FUNCTION int64_t item_at(int64_t i, int64_t j) { return i * 100'003 + j; }

template <class T>
struct EmitSome {
  using Emitter = typename Bellows::AppendVector<T, Space>::emitter_type;

  KOKKOS_FUNCTION void operator()(int64_t item, Emitter& emit) const {
    for (int k = 0; k < values_of(item); ++k) emit(value_of<T>(item, k));
  }
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Emitter& emit) const {
    (*this)(item_at(i, j), emit);
  }
};

// From capacity zero, so that rounds stop and resume, and then with room.
template <class T, class Policy>
void expect_values_of(std::vector<int64_t> const& items, Policy const& policy) {
  std::vector<T> expected;
  for (int64_t const item : items) {
    for (int k = 0; k < values_of(item); ++k) expected.push_back(value_of<T>(item, k));
  }
  expected = in_order(expected);
  Bellows::AppendVector<T, Space> const vector(Exec(), "subject");
  for (int fill = 0; fill < 2; ++fill) {
    vector.clear(Exec());
    Bellows::parallel_emit("fill", policy, vector, EmitSome<T>{});
    EXPECT_TRUE(same(in_order(to_host(vector.view(Exec()))), expected));
  }
}

template <class T>
class Batches : public testing::Test {
 protected:
  Batches() { overrides_->teams = 2; }

 private:
  ScopedOverrides overrides_;
};

// A value is held in words of 4 or 8 bytes, which these fill in part, whole, or several times.
using Shapes = testing::Types<Words<std::uint8_t, 3>, Words<std::uint16_t, 7>, TwelveBytes,
                              Words<std::uint64_t, 2>>;
TYPED_TEST_SUITE(Batches, Shapes, );

TYPED_TEST(Batches, KeepEachWordOfAValue) {
  int64_t const n = sized(50'001, 6'001);
  expect_values_of<TypeParam>(tabulate(n, [](int64_t i) { return i + 5; }), Range(5, n + 5));
}

template <Kokkos::Iterate Order>
void expect_lines_of(int64_t rows, int64_t columns) {
  using Lines =
      Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2, Order, Order>, Kokkos::IndexType<int64_t>>;
  auto const item = [=](int64_t k) { return item_at(2 + k / columns, 7 + k % columns); };
  expect_values_of<int64_t>(tabulate(rows * columns, item), Lines({2, 7}, {2 + rows, 7 + columns}));
}

TEST(BatchesInABox, EndWithEachLine) {
  ScopedOverrides const overrides;
  overrides->teams = 2;
  for (int64_t const line : sample({1, 63, 64, 65, 200, 1000}, 2)) {
    int64_t const lines = sized(30'000, 6'000) / line;
    expect_lines_of<Kokkos::Iterate::Right>(lines, line);
    expect_lines_of<Kokkos::Iterate::Left>(line, lines);
  }
}

}  // namespace
}  // namespace BellowsTest::BatchesTests
