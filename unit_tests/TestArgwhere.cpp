#include <Bellows_Argwhere.hpp>

#include <limits>

#include "Observe.hpp"

namespace BellowsTest::ArgwhereTests {
namespace {

using Kokkos::LayoutLeft;
using Kokkos::LayoutRight;
using Numbers = std::vector<int64_t>;

// Counts its calls.
struct IsSixteen {
  View<int*> calls = filled(1, 0);

  KOKKOS_FUNCTION bool operator()(int value) const {
    Kokkos::atomic_add(&calls(0), 1);
    return value == 16;
  }
};

// A contiguous View of seeded values from 0 to 16.
template <class DataType, class Layout, class... Extents>
View<DataType, Layout> random_array(Extents... extents) {
  auto const array = uninitialised<DataType, Layout>(extents...);
  auto const n = static_cast<int64_t>(array.size());
  assign(array, random_ints(n, 17, n));
  return array;
}

// The coordinates of the sixteens, column after column, found by counting with the last index
// fastest.
template <class V>
Numbers sixteens_in(V const& view, int rank) {
  std::vector<int> memory(view.size() == 0 ? 0 : view.span());
  copy_to_host(Exec(), memory.data(), view.data(), memory.size() * sizeof(int));
  std::vector<Numbers> columns(rank);
  Numbers index(rank);
  for (std::size_t visited = 0; visited < view.size(); ++visited) {
    std::size_t offset = 0;
    for (int r = 0; r < rank; ++r) offset += index[r] * view.stride(r);
    for (int r = 0; r < rank && memory.at(offset) == 16; ++r) columns[r].push_back(index[r]);
    for (int r = rank - 1; r >= 0 && ++index[r] == view.extent_int(r); --r) index[r] = 0;
  }
  Numbers joined;
  for (auto const& column : columns) joined.insert(joined.end(), column.begin(), column.end());
  return joined;
}

template <class V>
testing::AssertionResult finds_the_sixteens(V const& view, int rank) {
  IsSixteen const is_sixteen;
  View<int64_t**, LayoutLeft> const where = Bellows::argwhere(Exec(), view, is_sixteen);
  auto result = same<int>({where.extent_int(1), to_host(is_sixteen.calls)[0]},
                          {rank, static_cast<int>(view.size())});
  if (result) result = holds(where, sixteens_in(view, rank));
  result << " for extents";
  for (int r = 0; r < rank; ++r) result << ' ' << view.extent(r);
  return result;
}

TEST(Argwhere, ListsAMatrixInRowMajorOrderForBothLayouts) {
  std::vector<std::array<int64_t, 2>> shapes{
      {0, 5},   {5, 0},   {1, 1},    {1, 9000},  {9000, 1}, {3, 2049}, {2049, 3}, {31, 33},
      {32, 32}, {64, 65}, {65, 127}, {1025, 33}, {17, 128}, {21, 129}, {35, 160}};
  if (!options().quick)
    shapes.insert(shapes.end(), {{257, 255}, {130, 1025}, {1024, 96}, {2049, 64}});
  for_each_tuning([&] {
    for (auto const [rows, columns] : sample(shapes, 2)) {
      ASSERT_TRUE(finds_the_sixteens(random_array<int**, LayoutRight>(rows, columns), 2));
      ASSERT_TRUE(finds_the_sixteens(random_array<int**, LayoutLeft>(rows, columns), 2));
    }
  });
}

TEST(Argwhere, ListsEveryElementOfAFullMatrix) {
  auto const matrix = uninitialised<int**, LayoutLeft>(97, 201);
  assign(matrix, std::vector<int>(matrix.size(), 16));
  for_each_tuning([&] { EXPECT_TRUE(finds_the_sixteens(matrix, 2)); });
}

TEST(Argwhere, TakesSubviews) {
  std::pair const rows(3, 90);
  std::pair const columns(5, 70);
  auto const left = random_array<int**, LayoutLeft>(100, 77);
  auto const right = random_array<int**, LayoutRight>(100, 77);
  auto const cube = random_array<int***, LayoutRight>(100, 77, 4);
  EXPECT_TRUE(finds_the_sixteens(View<int**, LayoutLeft>(left, rows, columns), 2));
  EXPECT_TRUE(finds_the_sixteens(View<int**, LayoutRight>(right, rows, columns), 2));
  EXPECT_TRUE(finds_the_sixteens(Kokkos::subview(cube, rows, columns, 2), 2));
}

TEST(Argwhere, TakesRanksThreeAndEight) {
  EXPECT_TRUE(finds_the_sixteens(random_array<int***, LayoutLeft>(37, 5, 41), 3));
  EXPECT_TRUE(finds_the_sixteens(random_array<int********, LayoutLeft>(2, 3, 1, 4, 5, 2, 3, 7), 8));
}

TEST(Argwhere, AnEmptyExtentGivesNoRowsOfFullRank) {
  auto const where =
      Bellows::argwhere(Exec(), random_array<int***, LayoutLeft>(3, 0, 2), IsSixteen());
  EXPECT_EQ(where.extent_int(0), 0);
  EXPECT_EQ(where.extent_int(1), 3);
}

TEST(Argwhere, RankZeroGivesOneRowOrNone) {
  auto const scalar = uninitialised<int>();
  for (int const value : {0, 1}) {
    assign(scalar, {value});
    auto const where = Bellows::argwhere(Exec(), scalar);
    EXPECT_EQ(where.extent_int(0), value);
    EXPECT_EQ(where.extent_int(1), 0);
  }
}

TEST(Argwhere, LooksForWhatIsNotZeroByDefault) {
  using Complex = Kokkos::complex<double>;
  double const nan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_TRUE(
      holds(Bellows::argwhere(Exec(), to_device<Complex>({{0, 0}, {0, 2}, {3, 0}})), {1, 2}));
  EXPECT_TRUE(holds(Bellows::argwhere(Exec(), to_device<double>({-0.0, 0.25, 0.0, nan})), {1, 3}));
}

TEST(Argwhere, RefillingFillsWhatFitsAndCountsAll) {
  auto const matrix = uninitialised<int**, LayoutRight>(2, 3);
  assign(matrix, {0, 16, 0, 16, 0, 16});
  auto const memory = uninitialised<int64_t**, LayoutLeft>(4, 2);
  auto const refill = [&](int room) {
    assign(memory, Numbers(8, -1));
    View<int64_t**, LayoutLeft> const out(memory, std::pair(0, room), Kokkos::ALL);
    EXPECT_EQ(Bellows::argwhere(Exec(), matrix, out, IsSixteen()).get(Exec()), 3);
    return to_host(memory);
  };
  EXPECT_TRUE(same(refill(2), {0, 1, -1, -1, 1, 0, -1, -1}));
  EXPECT_TRUE(same(refill(4), {0, 1, 1, -1, 1, 0, 2, -1}));
  auto const one_column = uninitialised<int64_t**, LayoutLeft>(4, 1);
  EXPECT_TRUE(throws_error([&] { Bellows::argwhere(Exec(), matrix, one_column, IsSixteen()); },
                           {"1", "2"}));
}

TEST(Argwhere, RefillingNeitherAllocatesNorWaitsNorStrays) {
  auto const matrix = random_array<int**, LayoutLeft>(300, 300);
  auto const out = uninitialised<int64_t**, LayoutLeft>(9000, 2);
  IsSixteen const is_sixteen;
  auto const refill = [&] { Bellows::argwhere(Exec(), matrix, out, is_sixteen); };
  EXPECT_TRUE(allocates_nothing_once_warm(refill));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, refill));
  EXPECT_TRUE(stays_on_its_instance(
      "argwhere", [&](Exec const& exec) { Bellows::argwhere(exec, matrix, is_sixteen); }));
}

TEST(Argwhere, SurvivesAllocationFailure) {
  auto const matrix = random_array<int**, LayoutLeft>(200, 200);
  for_each_allocation_failure([&](Attempt const& attempt) {
    auto const find = [&] { EXPECT_TRUE(finds_the_sixteens(matrix, 2)); };
    attempt(find);
    find();
  });
}

}  // namespace
}  // namespace BellowsTest::ArgwhereTests
