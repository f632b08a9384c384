// Compaction in place of rows of every shape, and everything that takes any_order.
#include <Bellows_AppendVector.hpp>
#include <Bellows_Select.hpp>

#include "Masks.hpp"
#include "Observe.hpp"

namespace BellowsTest::CompactTests {
namespace {

using Bellows::any_order;
using Numbers = std::vector<int64_t>;

struct IsFlagged {
  View<int*> flags;
  int64_t origin;

  KOKKOS_FUNCTION bool operator()(int64_t i) const { return flags(i - origin) != 0; }
};

Bellows::Selection<Space> select(Mask const& mask, int64_t origin = 0, Exec const& exec = {}) {
  return Bellows::select("subject", Range(exec, origin, origin + length(mask)),
                         IsFlagged{to_device(mask, exec), origin});
}

// The items that are left, if each hole in turn gets the last one that stays.
Numbers filled_from_the_tail(Mask const& mask) {
  Numbers items = positions(Mask(mask.size(), 1));
  for (std::size_t i = 0; i < items.size();) {
    if (mask[items[i]] != 0) {
      ++i;
    } else {
      items[i] = items.back();
      items.pop_back();
    }
  }
  return items;
}

// Masks with holes all over, at one end, or not at all.
void for_some_masks(int64_t n, std::function<void(Mask const&)> const& test) {
  std::vector<Mask> masks{{}, {0}, Mask(70, 1), Mask(70, 0)};
  for (int const per_thousand : {10, 500, 990}) masks.push_back(random_mask(n, per_thousand, n));
  masks.push_back(tabulate(n, [](int64_t i) { return i == 0 ? 0 : 1; }));
  masks.push_back(tabulate(n, [=](int64_t i) { return i < n / 2 ? 0 : 1; }));
  masks.push_back(tabulate(n, [=](int64_t i) { return i % (n / 2) == n / 2 - 40 ? 0 : 1; }));
  for_each_tuning([&] {
    for (Mask const& mask : sample(masks)) {
      SCOPED_TRACE(std::to_string(positions(mask).size()) + " of " + std::to_string(mask.size()));
      test(mask);
    }
  });
}

// Rows that all differ, after `origin` rows and before one that no call may touch.
template <class T, class Layout>
struct Table {
  static constexpr int64_t origin = 3;

  View<T**, Layout> view;
  std::vector<T> before;

  Table(int64_t rows, int64_t columns, Exec const& exec = {})
      : view(uninitialised<T**, Layout>(origin + rows + 1, columns)),
        before(tabulate(view.size(), [](int64_t at) { return T(scramble_below(at, 1 << 30)); })) {
    assign(view, before, exec);
  }

  // The rows that were not overwritten are as they were.
  testing::AssertionResult starts_with(Numbers const& rows, Exec const& exec = {}) const {
    std::vector<T> expected = before;
    for (int64_t row = 0; row < length(rows); ++row) {
      for (std::size_t c = 0; c < view.extent(1); ++c) {
        auto const at = [&](int64_t r) {
          return (origin + r) * view.stride(0) + c * view.stride(1);
        };
        expected[at(row)] = before[at(rows[row])];
      }
    }
    return holds(view, expected, exec);
  }
};
using Doubles = Table<double, Kokkos::LayoutRight>;

template <class... Order>
void expect_compacted(Mask const& mask, Numbers const& rows, Order... order) {
  Doubles const narrow(length(mask), 3);
  Doubles const wide(length(mask), length(mask) < 5000 ? 67 : 1);
  Doubles const empty(length(mask), 0);
  Table<Words<std::uint16_t, 3>, Kokkos::LayoutLeft> const structs(length(mask), 2);
  auto const count =
      select(mask, Doubles::origin)
          .compact(Exec(), order..., narrow.view, empty.view, structs.view, wide.view);
  EXPECT_EQ(count.get(Exec()), length(rows));
  EXPECT_TRUE(narrow.starts_with(rows));
  EXPECT_TRUE(wide.starts_with(rows));
  EXPECT_TRUE(structs.starts_with(rows));
}

TEST(Compact, MovesRowsOfEveryShapeTogether) {
  for (int64_t const n : {sized(4099, 150), sized(300007, 0)}) {
    if (n == 0) continue;
    for_some_masks(n, [](Mask const& mask) {
      expect_compacted(mask, positions(mask));
      expect_compacted(mask, filled_from_the_tail(mask), any_order);
    });
  }
}

template <class Layout>
void expect_wide_rows_to_move(Mask const& mask, int64_t columns) {
  using Rows = Table<double, Layout>;
  Rows const rows(length(mask), columns);
  auto const selection = select(mask, Rows::origin);
  // The second table starts as the first, so the gather makes of it what a compaction would.
  Rows const gathered(length(mask), columns);
  auto const after_origin = std::pair(Rows::origin, Rows::origin + length(mask));
  selection.gather(Exec(), rows.view, Kokkos::subview(gathered.view, after_origin, Kokkos::ALL));
  EXPECT_TRUE(gathered.starts_with(positions(mask)));
  selection.compact(Exec(), any_order, rows.view);
  EXPECT_TRUE(rows.starts_with(filled_from_the_tail(mask)));
}

// So few rows are a single tile, which several warps then share.
TEST(Compact, SharesFewWideRowsAmongWarps) {
  for (int64_t const n : {5, 100}) {
    for (int64_t const columns : sample({2, 5, 64, 65, 129, 517}, 2)) {
      SCOPED_TRACE(std::to_string(n) + " rows of " + std::to_string(columns));
      Mask const mask = tabulate(n, [](int64_t i) { return i % 3 == 0 ? 0 : 1; });
      expect_wide_rows_to_move<Kokkos::LayoutRight>(mask, columns);
      expect_wide_rows_to_move<Kokkos::LayoutLeft>(mask, columns);
    }
  }
}

struct Move {
  View<int64_t*> items;
  View<int*> calls;

  KOKKOS_FUNCTION void operator()(int64_t from, int64_t to) const {
    items(to) = items(from);
    Kokkos::atomic_add(&calls(0), 1);
  }
};

TEST(Compact, ForEachInAnyOrderMakesOneMoveForEachHole) {
  for_some_masks(sized(1000003, 5003), [](Mask const& mask) {
    int64_t const origin = 2;
    Move const move{to_device(positions(Mask(origin + mask.size(), 1), -origin)), filled(1, 0)};
    select(mask, origin).for_each(Exec(), "move", any_order, move);
    Numbers const expected = filled_from_the_tail(mask);
    Numbers const items = to_host(move.items);
    EXPECT_TRUE(
        same({items.begin() + origin, items.begin() + origin + length(expected)}, expected));
    auto const holes = std::count(mask.begin(), mask.begin() + length(expected), 0);
    EXPECT_TRUE(holds(move.calls, {static_cast<int>(holes)}));
  });
}

using Vector = Bellows::AppendVector<TwelveBytes, Space>;

struct IsErased {
  View<int*> kept;
  View<int*> calls;

  KOKKOS_FUNCTION bool operator()(TwelveBytes const& value) const {
    Kokkos::atomic_add(&calls(value.word[0]), 1);
    return kept(value.word[0]) == 0;
  }
};

std::vector<TwelveBytes> elements_at(Numbers const& items) {
  return tabulate(length(items), [&](int64_t k) { return TwelveBytes(items[k]); });
}

Vector numbered_vector(int64_t n, Exec const& exec = {}) {
  Vector vector(exec, "subject", n + 100);
  vector.resize(exec, n);
  assign(vector.view(exec), elements_at(positions(Mask(n, 1))), exec);
  return vector;
}

TEST(Compact, EraseIfInAnyOrderFillsTheHolesFromTheTail) {
  for_some_masks(sized(1000003, 2503), [](Mask const& mask) {
    Vector const vector = numbered_vector(length(mask));
    IsErased const erases{to_device(mask), filled(length(mask), 0)};
    auto const erased = Bellows::erase_if(Exec(), vector, any_order, erases);
    // Now only the device knows the size.
    auto const none = Bellows::erase_if(Exec(), vector, any_order, erases);
    Numbers const expected = filled_from_the_tail(mask);
    EXPECT_EQ(erased.get(Exec()), length(mask) - length(expected));
    EXPECT_EQ(none.get(Exec()), 0);
    EXPECT_TRUE(holds(vector.view(Exec()), elements_at(expected)));
    EXPECT_TRUE(
        holds(erases.calls, tabulate(length(mask), [&](int64_t i) { return 1 + mask[i]; })));
  });
}

TEST(Compact, InAnyOrderNeitherWaitsNorAllocatesNorStrays) {
  Mask const mask = random_mask(300, 500, 1);
  auto const selection = select(mask, Doubles::origin);
  Doubles const table(300, 2);
  Vector const vector = numbered_vector(300);
  IsErased const erases{to_device(mask), filled(300, 0)};
  auto const step = [&](Exec const& exec = {}) {
    selection.compact(exec, any_order, table.view);
    Bellows::erase_if(exec, vector, any_order, erases);
  };
  EXPECT_TRUE(allocates_nothing_once_warm(step));
  EXPECT_TRUE(throws_error([&] { selection.compact(Exec(), any_order, Doubles(9, 2).view); },
                           {"subject", "303", "13"}));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, step));
  EXPECT_TRUE(stays_on_its_instance("subject", step));
}

TEST(Compact, InAnyOrderChangesNothingIfItCannotAllocate) {
  Mask const mask = random_mask(300, 500, 2);
  auto const selection = select(mask, Doubles::origin);
  Numbers const all = positions(Mask(300, 1));
  for_each_allocation_failure([&](Attempt const& attempt) {
    Doubles const table(300, 2);
    bool const moved = attempt([&] { selection.compact(Exec(), any_order, table.view); });
    EXPECT_TRUE(table.starts_with(moved ? filled_from_the_tail(mask) : all));
    Vector const vector = numbered_vector(300);
    IsErased const erases{to_device(mask), filled(300, 0)};
    bool const erased = attempt([&] { Bellows::erase_if(Exec(), vector, any_order, erases); });
    EXPECT_TRUE(holds(vector.view(Exec()), elements_at(erased ? filled_from_the_tail(mask) : all)));
  });
}

// ---- The layouts of particle codes

// Element (a, item, b) holds a number that names all three.
template <class Layout>
struct Cube {
  View<int** [2], Layout> view;

  explicit Cube(int64_t items) : view(uninitialised<int** [2], Layout>(3, items)) {
    auto const host = Kokkos::create_mirror_view(view);
    for (int e = 0; e < 6 * items; ++e) host(e / 2 % 3, e / 6, e % 2) = e;
    Kokkos::deep_copy(view, host);
  }

  static testing::AssertionResult starts_with(View<int** [2], Layout> const& view,
                                              Numbers const& items) {
    auto const host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
    int64_t const n = 6 * length(items);
    return same(tabulate(n, [&](int64_t e) { return int64_t{host(e / 2 % 3, e / 6, e % 2)}; }),
                tabulate(n, [&](int64_t e) { return 6 * items[e / 6] + e % 6; }));
  }
};

template <class Layout, class... Order>
void compact_every_kind(Mask const& mask, Numbers const& left, Order... order) {
  int64_t const n = length(mask);
  Numbers const all = positions(Mask(n, 1));
  Cube<Layout> const cube(n);
  std::vector<View<int** [2], Layout>> const cubes { Cube<Layout>(n).view, Cube<Layout>(n).view };
  std::vector<View<int64_t*>> const columns{to_device(all), {}, to_device(all)};
  View<int64_t*> const single = to_device(all);
  select(mask).compact(Exec(), order..., columns, Bellows::along<1>(cube.view), View<double*>(),
                       Bellows::along<1>(cubes), single);
  for (auto const& view : std::vector{cube.view, cubes[0], cubes[1]}) {
    EXPECT_TRUE(Cube<Layout>::starts_with(view, left));
  }
  for (auto const& view : std::vector{columns[0], columns[2], single}) {
    Numbers found = to_host(view);
    found.resize(left.size());
    EXPECT_TRUE(same(found, left));
  }
}

TEST(Compact, TakesListsOtherIndicesAndDefaultConstructedViews) {
  for_some_masks(sized(3000, 300), [](Mask const& mask) {
    compact_every_kind<Kokkos::LayoutLeft>(mask, positions(mask));
    compact_every_kind<Kokkos::LayoutRight>(mask, positions(mask));
    compact_every_kind<Kokkos::LayoutLeft>(mask, filled_from_the_tail(mask), any_order);
    compact_every_kind<Kokkos::LayoutRight>(mask, filled_from_the_tail(mask), any_order);
  });
}

TEST(Compact, GatherTakesAnotherIndex) {
  using Left = Cube<Kokkos::LayoutLeft>;
  using Right = Cube<Kokkos::LayoutRight>;
  Mask const mask = random_mask(300, 500, 1);
  auto const gathered = select(mask).gather(Exec(), Bellows::along<1>(Left(300).view));
  EXPECT_EQ(gathered.extent(1), positions(mask).size());
  EXPECT_TRUE(Left::starts_with(gathered, positions(mask)));
  Right const out(300);
  select(mask).gather(Exec(), Bellows::along<1>(Left(300).view), out.view);
  EXPECT_TRUE(Right::starts_with(out.view, positions(mask)));
}

TEST(Compact, ChecksEveryViewOfAListBeforeAnyMoves) {
  View<int*> const whole = to_device<int>({1, 2, 3});
  auto const selection = select({0, 1, 1});
  EXPECT_TRUE(throws_error(
      [&] {
        selection.compact(Exec(), std::vector{whole, whole});
      },
      {"share"}));
  EXPECT_TRUE(throws_error(
      [&] {
        selection.compact(Exec(), std::vector{whole, filled(0, 0)});
      },
      {"needs 3"}));
  EXPECT_TRUE(holds(whole, {1, 2, 3}));
}

}  // namespace
}  // namespace BellowsTest::CompactTests
