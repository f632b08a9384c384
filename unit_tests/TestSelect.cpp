#include <Bellows_Select.hpp>

#include <limits>

#include "Masks.hpp"
#include "Observe.hpp"

namespace BellowsTest::SelectTests {
namespace {

using Selection = Bellows::Selection<Space>;
using Numbers = std::vector<int64_t>;

// Keeps the flagged items of a range or of a box, and counts its calls.
struct IsFlagged {
  View<int const*> flags;
  View<int*> calls;
  Kokkos::Array<int64_t, 3> lower{};
  Kokkos::Array<int64_t, 3> extents{};

  IsFlagged(Mask const& mask, Exec const& exec)
      : flags(to_device(mask, exec)), calls(filled(length(mask), 0, exec)) {}

  KOKKOS_FUNCTION bool operator()(int64_t i) const { return test(i - lower[0]); }
  KOKKOS_FUNCTION bool operator()(Tag /*tag*/, int64_t i) const { return !test(i - lower[0]); }
  KOKKOS_FUNCTION bool operator()(int64_t i, int64_t j, int64_t k) const {
    return test(((i - lower[0]) * extents[1] + j - lower[1]) * extents[2] + k - lower[2]);
  }
  KOKKOS_FUNCTION bool test(int64_t position) const {
    Kokkos::atomic_add(&calls(position), 1);
    return flags(position) != 0;
  }
};

Selection select(Mask const& mask, int64_t begin = 0, Exec const& exec = {}) {
  IsFlagged flagged(mask, exec);
  flagged.lower[0] = begin;
  return Bellows::select("subject", Range(exec, begin, begin + length(mask)), flagged);
}

// Adds from + 1 to entry `to`, so that a missing call and a repeated one both show.
struct NoteCall {
  View<int64_t*> sums;

  KOKKOS_FUNCTION void operator()(int64_t from, int64_t to) const {
    Kokkos::atomic_add(&sums(to), from + 1);
  }
};

// The `from` of each `to` below `room`, and -1 where there was no call.
Numbers visited(Selection const& selection, bool kept, int64_t room, Exec const& exec = {}) {
  NoteCall const note{filled<int64_t>(room, -1, exec)};
  if (kept) {
    selection.for_each(exec, "subject's kept", note);
  } else {
    selection.for_each_rejected(exec, "subject's rejected", note);
  }
  return to_host(note.sums, exec);
}

Numbers padded(Numbers numbers, int64_t size) {
  numbers.resize(size, -1);
  return numbers;
}

template <class T>
std::vector<T> elements_at(Numbers const& seeds) {
  return tabulate(length(seeds), [&](int64_t k) { return T(seeds[k]); });
}

template <class T>
View<T*> numbered(int64_t n, Exec const& exec = {}) {
  return to_device(tabulate(n, [](int64_t i) { return T(i); }), exec);
}

template <class T>
std::vector<T> first(int64_t n, View<T*> const& view, Exec const& exec = {}) {
  auto values = to_host(view, exec);
  values.resize(n);
  return values;
}

TEST(Select, CountsAndListsWhatIsKept) {
  for_each_mask([](Mask const& mask) {
    int64_t const begin = length(mask) % 3 * 21;
    Numbers const expected = positions(mask, begin);
    Selection const selection = select(mask, begin);
    EXPECT_EQ(selection.size(), length(mask));
    EXPECT_EQ(selection.count(Exec()), length(expected));
    EXPECT_TRUE(holds(selection.device_count(), {length(expected)}));
    EXPECT_TRUE(holds(selection.indices(Exec()), expected));
    EXPECT_TRUE(holds(selection.indices<int>(Exec()), elements_at<int>(expected)));
  });
}

TEST(Select, RunsThePredicateOncePerItem) {
  for_each_tuning([] {
    for (int64_t const n : {1000, 20001}) {
      IsFlagged const flagged(random_mask(n, 500, 1), Exec());
      Selection const selection = Bellows::select("subject", Range(0, n), flagged);
      selection.indices(Exec());
      visited(selection, false, n);
      EXPECT_TRUE(holds(flagged.calls, std::vector<int>(n, 1)));
    }
  });
}

TEST(Select, ForEachPairsEachKeptItemWithItsPlace) {
  EXPECT_TRUE(same(visited(select({1, 0, 1}), true, 3), {0, 2, -1}));
  for_each_mask([](Mask const& mask) {
    int64_t const room = length(mask) + 1;
    Selection const selection = select(mask, 5);
    for (bool const kept : {true, false}) {
      EXPECT_TRUE(same(visited(selection, kept, room), padded(positions(mask, 5, kept), room)));
    }
  });
}

TEST(Select, PassesTheWorkTag) {
  Mask const mask = random_mask(5000, 300, 2);
  auto const selection = Bellows::select("subject", TaggedRange<Tag>(0, 5000), IsFlagged(mask, {}));
  EXPECT_TRUE(holds(selection.indices(Exec()), positions(mask, 0, false)));
}

TEST(Select, TakesABoxWithTheLastIndexFastest) {
  using Point = Box<3>::point_type;
  for (Point const& extents : {Point{1, 1, 1}, Point{3, 0, 2}, Point{5, 7, 3}, Point{2, 3, 4099},
                               Point{2050, 3, 1}, Point{17, 19, 33}}) {
    int64_t const n = extents[0] * extents[1] * extents[2];
    SCOPED_TRACE(std::to_string(n) + " items");
    Mask const mask = random_mask(n, 400, n);
    IsFlagged flagged(mask, Exec());
    flagged.lower = {{-2, 0, 9}};
    flagged.extents = {{extents[0], extents[1], extents[2]}};
    Box<3> const box(Point{-2, 0, 9}, Point{extents[0] - 2, extents[1], extents[2] + 9});
    Selection const selection = Bellows::select("subject", box, flagged);

    Numbers const flat = positions(mask);
    Numbers columns;
    for (int64_t const p : flat) columns.push_back(p / extents[2] / extents[1] - 2);
    for (int64_t const p : flat) columns.push_back(p / extents[2] % extents[1]);
    for (int64_t const p : flat) columns.push_back(p % extents[2] + 9);
    EXPECT_TRUE(holds(flagged.calls, std::vector<int>(n, 1)));
    EXPECT_TRUE(holds(selection.indices(Exec()), flat));
    EXPECT_TRUE(holds(selection.coordinates(Exec()), columns));
    auto const out = uninitialised<int64_t**, Kokkos::LayoutLeft>(flat.size(), 3);
    EXPECT_EQ(selection.coordinates(Exec(), out).get(Exec()), length(flat));
    EXPECT_TRUE(holds(out, columns));
  }
}

// ---- Moving rows

template <class T>
class SelectOf : public testing::Test {};
TYPED_TEST_SUITE(SelectOf, ElementTypes, );

TYPED_TEST(SelectOf, GathersAndCompactsInOrder) {
  for_each_mask([](Mask const& mask) {
    auto const expected = elements_at<TypeParam>(positions(mask));
    auto const values = numbered<TypeParam>(length(mask));
    Selection const selection = select(mask);
    EXPECT_TRUE(holds(selection.gather(Exec(), values), expected));
    EXPECT_EQ(selection.compact(Exec(), values).get(Exec()), length(expected));
    EXPECT_TRUE(same(first(length(expected), values), expected));
  });
}

// An n x 2 x 3 array in which element (i, j, k) is 6 i + 3 j + k.
template <class Layout>
View<int***, Layout> numbered_rows(int64_t n) {
  auto const rows = uninitialised<int***, Layout>(n, 2, 3);
  assign(rows, tabulate(6 * n, [&](int64_t at) {
           bool const right = std::is_same_v<Layout, Kokkos::LayoutRight>;
           return static_cast<int>(right ? at : at % n * 6 + at / n % 2 * 3 + at / n / 2);
         }));
  return rows;
}

template <class V>
testing::AssertionResult starts_with_rows(V const& rows, Numbers const& expected) {
  auto const memory = to_host(rows);
  for (int64_t at = 0; at < 6 * length(expected); ++at) {
    int const actual =
        memory.at(at / 6 * rows.stride(0) + at % 6 / 3 * rows.stride(1) + at % 3 * rows.stride(2));
    if (actual != expected[at / 6] * 6 + at % 6) {
      return testing::AssertionFailure() << "row " << at / 6 << " has " << actual;
    }
  }
  return testing::AssertionSuccess();
}

TEST(Select, MovesRowsOfSeveralRanksAndLayoutsTogether) {
  for_each_tuning([] {
    int64_t const n = sized(20011, 2500);
    Mask const mask = random_mask(n, 700, 3);
    Numbers const kept = positions(mask);
    auto const left = numbered_rows<Kokkos::LayoutLeft>(n);
    auto const right = numbered_rows<Kokkos::LayoutRight>(n);
    auto const ids = numbered<int64_t>(n);
    Selection const selection = select(mask);
    EXPECT_TRUE(starts_with_rows(selection.gather(Exec(), left), kept));
    EXPECT_TRUE(starts_with_rows(selection.gather(Exec(), right), kept));
    EXPECT_EQ(selection.gather(Exec(), right).extent(0), kept.size());
    selection.compact(Exec(), left, ids, right);
    EXPECT_TRUE(starts_with_rows(left, kept));
    EXPECT_TRUE(starts_with_rows(right, kept));
    EXPECT_TRUE(same(first(length(kept), ids), kept));
  });
}

TEST(Select, MovesAStridedColumnAndNothingBesideIt) {
  auto const table = uninitialised<int* [2], Kokkos::LayoutRight>(4);
  assign(table, {0, 1, 10, 11, 20, 21, 30, 31});
  auto const column = Kokkos::subview(table, Kokkos::ALL, 1);
  Selection const selection = select({0, 1, 0, 1});
  EXPECT_TRUE(holds(selection.gather(Exec(), column), {11, 31}));
  selection.compact(Exec(), column);
  auto const after = to_host(table);
  EXPECT_TRUE(same({after.begin(), after.begin() + 5}, std::vector<int>{0, 11, 10, 31, 20}));
}

TEST(Select, WritesIndicesToAStridedColumn) {
  auto const table = uninitialised<int* [2], Kokkos::LayoutRight>(2);
  assign(table, {-1, -1, -1, -1});
  select({0, 1, 0, 1}).indices(Exec(), Kokkos::subview(table, Kokkos::ALL, 1));
  EXPECT_TRUE(holds(table, {-1, 1, -1, 3}));
}

#ifdef BELLOWS_EMULATED_LANES
TEST(Select, AGpuRefusesTheShortTilesOfACpu) {
  ScopedOverrides const overrides;
  overrides->tile_items = 1;
  Kokkos::DefaultHostExecutionSpace const cpu;
  Bellows::Selection<SharedSpace> selection;
  Bellows::select("subject", Kokkos::RangePolicy(cpu, 0, 100), selection,
                  [](int64_t) { return true; });
  EXPECT_TRUE(throws_error([&] { selection.indices(Exec()); }, {"subject", "made on a CPU"}));
}
#endif

TEST(Select, CompactTouchesOnlyItsRange) {
  auto const ids = numbered<int64_t>(8);
  EXPECT_EQ(select({0, 1, 0, 1}, 2).compact(Exec(), ids).get(Exec()), 2);
  auto const after = to_host(ids);
  EXPECT_TRUE(same(Numbers{after[0], after[1], after[2], after[3], after[6], after[7]},
                   {0, 1, 3, 5, 6, 7}));
}

// ---- Refilling

TEST(Select, RefillingFormsFillWhatFitsAndCountAll) {
  Exec const exec;
  Mask const mask = random_mask(10000, 500, 4);
  Numbers const kept = positions(mask);
  auto const ids = numbered<int64_t>(10000);
  Selection const selection = select(mask);
  for (int64_t const room :
       {int64_t{0}, int64_t{1}, int64_t{2049}, length(kept) - 1, length(kept), length(kept) + 1}) {
    for (bool const by_gathering : {false, true}) {
      auto const memory = filled<int64_t>(10000, -1);
      View<int64_t*> const out(memory, std::pair(int64_t{0}, room));
      auto const count =
          by_gathering ? selection.gather(exec, ids, out) : selection.indices(exec, out);
      EXPECT_EQ(count.get(exec), length(kept));
      EXPECT_TRUE(holds(memory, padded(padded(kept, room), 10000))) << "room for " << room;
    }
  }
}

TEST(Select, AShortOutputNeedsNoFence) {
  Selection const selection = select({0, 5, 0, 7, 9});
  auto const out = filled<int64_t>(2, -1);
  EXPECT_EQ(selection.indices(Exec(), out).get(Exec()), 3);
  EXPECT_TRUE(holds(out, {1, 3}));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, [&] { selection.indices(Exec(), out); }));
}

TEST(Select, ASelectionCanBeRefilledAtAnotherSize) {
  Selection selection = select({1});
  Selection const copy = selection;
  for (int64_t const n : {100, 50000, 0, 3000}) {
    Mask const mask = random_mask(n, 300, n);
    Bellows::select("subject", Range(0, n), selection, IsFlagged(mask, Exec()));
    EXPECT_TRUE(holds(selection.indices(Exec()), positions(mask)));
    EXPECT_EQ(copy.size(), n);
  }
}

TEST(Select, ACountOutlivesItsSelection) {
  auto const out = uninitialised<int64_t*>(1);
  auto const count = select({1, 1, 0, 1}).indices(Exec(), out).view();
  auto const device_count = select({1, 0, 1}).device_count();
  EXPECT_EQ(select(Mask(50, 1)).count(Exec()), 50);
  Bellows::release_cache();
  EXPECT_TRUE(holds(count, {3}));
  EXPECT_TRUE(holds(device_count, {2}));
}

// Everything that takes the caller's storage, as in one step of a simulation.
struct Step {
  IsFlagged flagged;
  View<int64_t*> ids;
  View<int64_t*> out;
  Selection selection;

  explicit Step(int64_t n)
      : flagged(random_mask(n, 500, 5), Exec()),
        ids(numbered<int64_t>(n)),
        out(numbered<int64_t>(n)),
        selection(select({})) {}

  void run(Exec const& exec) {
    Bellows::select("subject", Range(exec, 0, ids.extent_int(0)), selection, flagged);
    selection.indices(exec, out);
    selection.gather(exec, ids, out);
    selection.compact(exec, ids);
    selection.for_each(exec, "subject's kept", NoteCall{out});
    selection.for_each_rejected(exec, "subject's rejected", NoteCall{out});
  }
};

TEST(Select, ATimeLoopAllocatesNothing) {
  for (int64_t const n : {100, 100000}) {
    Step step(n);
    EXPECT_TRUE(allocates_nothing_once_warm([&] { step.run(Exec()); })) << n << " items";
  }
}

TEST(Select, WaitsOnlyForACountAndStaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  for (int64_t const n : {100, 100000}) {
    Step step(n);
    EXPECT_TRUE(waits(0, [&] { step.run(Exec()); })) << n << " items";
    EXPECT_TRUE(stays_on_its_instance("subject",
                                      [&](Exec const& exec) {
                                        step.run(exec);
                                        step.selection.indices(exec);
                                        step.selection.gather(exec, step.ids);
                                      }))
        << n << " items";
  }
}

void add_up(View<int64_t*> const& values, View<int64_t const> const& count,
            View<int64_t*> const& sum) {
  Kokkos::parallel_for(
      own_label, Range(0, 1), KOKKOS_LAMBDA(int64_t) {
        sum(0) = 0;
        for (int64_t k = 0; k < count(); ++k) sum(0) += values(k);
      });
}

TEST(Select, AKernelCanUseTheCountWithoutAFence) {
  IsFlagged const is_even({1, 0, 1, 0, 1, 0, 1, 0, 1, 0}, Exec());
  auto const values = numbered<int64_t>(10);
  auto const evens = filled<int64_t>(10, 100);
  auto const sum = filled<int64_t>(1, -1);
  auto const keep_and_sum = [&] {
    auto const selection = Bellows::select("subject", Range(0, 10), is_even);
    add_up(evens, selection.gather(Exec(), values, evens).view(), sum);
  };
  keep_and_sum();
  EXPECT_TRUE(holds(sum, {20}));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, keep_and_sum));
}

// ---- Size

struct IsAtLeast {
  int64_t threshold;

  KOKKOS_FUNCTION bool operator()(int64_t i) const { return i >= threshold; }
};

// The indices from `threshold` up in [0, n), found within 1.1 bits of workspace per item.
Numbers indices_from(int64_t threshold, int64_t n) {
  Numbers indices;
  Observed const observed = observe_cold([&] {
    indices =
        to_host(Bellows::select("subject", Range(0, n), IsAtLeast{threshold}).indices(Exec()));
  });
  EXPECT_LE(observed.peak_bytes * 80, n * 11);
  Bellows::release_cache();
  return indices;
}

TEST(Select, KeepsNoneOfAlmostTwoToThe31Items) {
  if (sized(1, 0) == 0) GTEST_SKIP() << "needs an optimised build, without --quick";
  int64_t const n = (int64_t{1} << 31) - 2;
  EXPECT_TRUE(same(indices_from(n, n), {}));
}

TEST(Select, ReachesPastTwoToThe31Items) {
  if (sized(1, 0) == 0) GTEST_SKIP() << "needs an optimised build, without --quick";
  int64_t const edge = int64_t{1} << 31;
  EXPECT_TRUE(same(indices_from(edge - 1, edge + 2), {edge - 1, edge, edge + 1}));
}

// ---- Faults

TEST(Select, RejectsAnIndexTypeThatIsTooNarrow) {
  int64_t const last = std::numeric_limits<int>::max();
  EXPECT_TRUE(holds(select({1}, last - 1).indices<int>(Exec()), {static_cast<int>(last - 1)}));
  Selection const beyond = select({1, 1}, last);
  EXPECT_TRUE(holds(beyond.indices(Exec()), {last, last + 1}));
  EXPECT_TRUE(throws_error([&] { beyond.indices<int>(Exec()); }, {"subject"}));
  EXPECT_TRUE(throws_error([&] { beyond.indices(Exec(), filled(2, 0)); }, {"subject"}));
  EXPECT_TRUE(throws_error([&] { select({1}, -last - 2).indices<int>(Exec()); }, {"subject"}));
}

TEST(Select, RejectsViewsThatDoNotCoverItsRange) {
  Selection const selection = select(Mask(30, 1), 12);
  auto const short_view = numbered<int64_t>(41);
  std::vector<std::string> const words{"subject", "41", "42"};
  EXPECT_TRUE(throws_error([&] { selection.gather(Exec(), short_view); }, words));
  EXPECT_TRUE(throws_error([&] { selection.compact(Exec(), short_view); }, words));
  EXPECT_TRUE(throws_error([&] { select({1, 1}, -1).gather(Exec(), short_view); }, {"subject"}));
  auto const rows = numbered_rows<Kokkos::LayoutRight>(42);
  auto const narrow = uninitialised<int***, Kokkos::LayoutRight>(42, 2, 2);
  EXPECT_TRUE(throws_error([&] { selection.gather(Exec(), rows, narrow); }, {"subject"}));
}

TEST(Select, RejectsViewsThatOverlap) {
  Selection const selection = select({0, 1, 1});
  auto const ids = numbered<int64_t>(3);
  auto const lines = numbered<CacheLine>(3);
  EXPECT_TRUE(throws_error([&] { selection.gather(Exec(), ids, ids); }, {"subject", "compact"}));
  EXPECT_TRUE(
      throws_error([&] { selection.compact(Exec(), ids, lines, ids); }, {"subject", "twice"}));
  EXPECT_TRUE(holds(ids, {0, 1, 2}));
}

TEST(Select, EmptyHandlesThrow) {
  std::array<Selection, 2> selections{Selection(), select({1})};
  Selection const taker = std::move(selections[1]);
  EXPECT_EQ(taker.count(Exec()), 1);
  auto const ids = numbered<int64_t>(1);
  for (Selection const& empty : selections) {
    EXPECT_TRUE(throws_error([&] { static_cast<void>(empty.count(Exec())); }));
    EXPECT_TRUE(throws_error([&] { static_cast<void>(empty.device_count()); }));
    EXPECT_TRUE(throws_error([&] { empty.indices(Exec()); }));
    EXPECT_TRUE(throws_error([&] { empty.gather(Exec(), ids); }));
    EXPECT_TRUE(throws_error([&] { empty.compact(Exec(), ids); }));
    EXPECT_TRUE(throws_error([&] { visited(empty, true, 1); }));
  }
  EXPECT_TRUE(throws_error([] { static_cast<void>(Bellows::Count<Space>().get(Exec())); }));
}

TEST(Select, SurvivesAllocationFailure) {
  Mask const mask = random_mask(40000, 500, 6);
  for_each_allocation_failure([&](Attempt const& attempt) {
    auto const ids = numbered<int64_t>(40000);
    Selection selection = select({1, 0});
    auto const refill = [&] {
      Bellows::select("subject", Range(0, 40000), selection, IsFlagged(mask, Exec()));
    };
    attempt([&] {
      refill();
      selection.indices(Exec());
      selection.gather(Exec(), ids);
      selection.compact(Exec(), numbered<int64_t>(40000));
    });
    refill();
    EXPECT_TRUE(holds(selection.gather(Exec(), ids), positions(mask)));
  });
}

// The Views of one call describe the same particles: either all of them move or none does.
TEST(Select, AFailedCompactMovesNoView) {
  Mask const mask = random_mask(40000, 500, 7);
  Selection const selection = select(mask);
  Numbers const untouched = positions(Mask(100, 1));
  for_each_allocation_failure([&](Attempt const& attempt) {
    auto const ids = numbered<int64_t>(40000);
    auto const lines = numbered<CacheLine>(40000);
    bool const moved = attempt([&] { selection.compact(Exec(), ids, lines); });
    Numbers const expected = moved ? padded(positions(mask), 100) : untouched;
    EXPECT_TRUE(same(first(100, ids), expected));
    EXPECT_TRUE(same(first(100, lines), elements_at<CacheLine>(expected)));
  });
}

TEST(Select, FinishesWhileAnotherInstanceKeepsTheDeviceBusy) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  int64_t const n = sized(3000000, 50000);
  Mask const mask = random_mask(n, 500, 8);
  IsFlagged const flagged(mask, Exec());
  auto const ids = numbered<int64_t>(n);
  auto const out = numbered<int64_t>(n);
  Exec const exec = new_instance();
  Exec const busy = new_instance();
  Selection selection = Bellows::select("subject", Range(exec, 0, n), flagged);
  exec.fence();
  keep_busy(busy, on_host ? 2 : sized(500000, 1000));
  Bellows::select("subject", Range(exec, 0, n), selection, flagged);
  int64_t const count = selection.indices(exec, out).get(exec);
  selection.compact(exec, ids);
  EXPECT_TRUE(same(first(count, out, exec), positions(mask)));
  EXPECT_TRUE(same(first(count, ids, exec), positions(mask)));
  busy.fence();
}

TEST(Select, IsRightUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    int64_t const n = scramble_below(seed, sized(40000, 5000));
    Mask const mask = random_mask(n, static_cast<int>(scramble_below(~seed, 1000)), seed);
    auto const ids = numbered<int64_t>(n, exec);
    int64_t const count = select(mask, 0, exec).compact(exec, ids).get(exec);
    EXPECT_TRUE(same(first(count, ids, exec), positions(mask)));
  });
}

}  // namespace
}  // namespace BellowsTest::SelectTests
