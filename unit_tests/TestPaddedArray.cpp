#include <Bellows_PaddedArray.hpp>

#include "Elements.hpp"
#include "Job.hpp"
#include "Observe.hpp"

namespace BellowsTest::PaddedArrayTests {
namespace {

using Bellows::at_most, Bellows::into, Bellows::repeatable;
using Padded = Bellows::PaddedArray<int64_t, Space>;
using Emit = Padded::emitter_type;
using Rows = std::vector<std::vector<int64_t>>;

// Between them, these have each policy and contract, with and without to_rows.
enum class Form {
  range_repeatable,
  range_with_bound,
  box_with_bounds_to_rows,
  teams_with_bound,
  teams_repeatable_to_rows,
  segments
};
constexpr std::array<Form, 6> all_forms{Form::range_repeatable,         Form::range_with_bound,
                                        Form::box_with_bounds_to_rows,  Form::teams_with_bound,
                                        Form::teams_repeatable_to_rows, Form::segments};
constexpr std::array<Form, 2> range_forms{Form::range_repeatable, Form::range_with_bound};

bool uses_teams(Form form) {
  return form == Form::teams_with_bound || form == Form::teams_repeatable_to_rows;
}
bool names_rows(Form form) {
  return form == Form::box_with_bounds_to_rows || form == Form::teams_repeatable_to_rows;
}
bool is_repeatable(Form form) {
  return form == Form::range_repeatable || form == Form::teams_repeatable_to_rows ||
         form == Form::segments;
}

// A call, described by data.
struct Fill {
  Fill(Form how, std::vector<int> item_counts)
      : form(how),
        counts(std::move(item_counts)),
        num_rows(length(counts) + (names_rows(form) ? 3 : 0)),
        row_of(tabulate(num_rows, [](int64_t row) { return static_cast<int>(row); })),
        bound(counts.empty() ? 0 : in_order(counts).back()) {
    if (names_rows(form)) std::shuffle(row_of.begin(), row_of.end(), std::mt19937_64(num_rows));
  }

  Form form;
  std::vector<int> counts;
  int64_t num_rows;
  std::vector<int> row_of;
  int64_t bound;
  int rerun_change = 0;  // added to an item's count when it runs again
  int64_t repeats = 1;   // Under a range, an item emits its values so many times.
};

struct EmitCodes {
  ItemCounts items;
  View<int*> runs;
  int rerun_change;
  int64_t repeats;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit) const { run(items.item(i), emit); }
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Emit& emit) const {
    run(items.item(i, j), emit);
  }
  KOKKOS_FUNCTION void operator()(Member const& team, Emit& emit) const {
    int64_t const item = team.league_rank();
    int count = 0;
    Kokkos::single(
        Kokkos::PerTeam(team), [&](int& result) { result = start(item); }, count);
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, count),
                         [&](int place) { emit(code_of(item, place)); });
  }

  KOKKOS_FUNCTION int start(int64_t item) const {
    return items.counts(item) + Kokkos::atomic_fetch_add(&runs(item), 1) * rerun_change;
  }
  KOKKOS_FUNCTION void run(int64_t item, Emit const& emit) const {
    int const count = start(item);
    for (int64_t turn = 0; turn < repeats; ++turn) {
      for (int place = 0; place < count; ++place) emit(code_of(item, place));
    }
  }
};

// Under segments, an item emits up to three neighbouring values of its row.
struct Triples {
  View<int const*> counts;

  KOKKOS_FUNCTION int64_t operator()(int64_t i) const { return counts(i) / 3 + 1; }
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Emit& emit) const {
    for (int64_t k = 3 * j; k < 3 * j + 3 && k < counts(i); ++k) emit(code_of(i, k));
  }
};

// Returns the most runs of an item.
int run(Padded const& padded, Fill const& fill, Exec const& exec = {}) {
  int64_t const n = length(fill.counts);
  int64_t const begin = uses_teams(fill.form) ? 0 : 5;
  int64_t const columns = columns_for(n);
  EmitCodes const f{{to_device(fill.counts, exec), begin, columns},
                    filled(n + 1, 0, exec),
                    fill.rerun_change,
                    fill.repeats};
  auto const named =
      Bellows::to_rows(fill.num_rows, ItemCounts{to_device(fill.row_of, exec), begin, columns});
  auto const emit = [&](auto const& policy, auto const&... terms) {
    Bellows::parallel_emit("subject's rows", policy, into(padded, terms...), f);
  };
  Range const range(exec, begin, begin + n);
  using Point = Box<2>::point_type;
  Point const lower{begin, ItemCounts::first_column};
  Point const upper{begin + n / columns, lower[1] + columns};
  Triples const triples{f.items.counts};
  switch (fill.form) {
    case Form::range_repeatable:
      emit(range, repeatable);
      break;
    case Form::range_with_bound:
      emit(range, at_most(fill.bound));
      break;
    case Form::box_with_bounds_to_rows:
      emit(Box<2>(exec, lower, upper), at_most(f.items), named);
      break;
    case Form::teams_with_bound:
      emit(teams_for(exec, Job(fill.counts)), at_most(fill.bound));
      break;
    case Form::teams_repeatable_to_rows:
      emit(teams_for(exec, Job(fill.counts)), repeatable, named);
      break;
    case Form::segments:
      Bellows::parallel_emit("subject's rows", Bellows::segments(Range(exec, 0, n), triples),
                             padded, repeatable, triples);
  }
  return in_order(to_host(f.runs, exec)).back();
}

// The rows one after another, with zeros for their padding, which may be uninitialised.
template <class T>
std::vector<T> values_of(Bellows::PaddedArray<T, Space> const& padded, Exec const& exec) {
  Kokkos::View<T const**, Space> const view = padded.view();
  auto const lengths = padded.lengths();
  int64_t const width = padded.width();
  auto const values = filled(padded.num_rows() * width, T{}, exec);
  Kokkos::parallel_for(
      "copy rows", Range(exec, 0, padded.num_rows()), KOKKOS_LAMBDA(int64_t row) {
        for (int64_t k = 0; k < lengths(row) && k < width; ++k) {
          values(row * width + k) = view(row, k);
        }
      });
  return to_host(values, exec);
}

// What `view` and `lengths` show.
template <class T>
std::vector<std::vector<T>> rows_in(Bellows::PaddedArray<T, Space> const& padded,
                                    Exec const& exec = {}) {
  auto const view = padded.view();
  auto const lengths = to_host(padded.lengths(), exec);
  EXPECT_EQ(length(lengths), padded.num_rows());
  EXPECT_EQ(view.extent_int(0), padded.num_rows());
  EXPECT_EQ(view.extent_int(1), padded.width());
  auto const values = values_of(padded, exec);
  return tabulate(length(lengths), [&](int64_t row) {
    EXPECT_LE(lengths[row], padded.width());
    return tabulate(lengths[row], [&](int64_t k) { return values.at(row * padded.width() + k); });
  });
}

Rows rows_of(Fill const& fill) {
  Rows rows(fill.num_rows);
  for (int64_t i = 0; i < length(fill.counts); ++i) {
    rows[fill.row_of[i]] = tabulate(fill.counts[i], [&](int64_t k) { return code_of(i, k); });
  }
  return rows;
}

// The call keeps the earlier rows and adds the right ones. Returns the most runs of an item.
int expect_rows(Padded const& padded, Fill const& fill, Exec const& exec = {}) {
  SCOPED_TRACE("form " + std::to_string(static_cast<int>(fill.form)));
  Rows expected = rows_in(padded, exec);
  int64_t const first = length(expected);
  for (auto const& row : rows_of(fill)) expected.push_back(row);
  int const runs = run(padded, fill, exec);
  EXPECT_LE(runs, is_repeatable(fill.form) ? most_runs() : 1);
  Rows actual = rows_in(padded, exec);
  for (int64_t row = first; uses_teams(fill.form) && row < length(actual); ++row) {
    actual[row] = in_order(actual[row]);
  }
  EXPECT_TRUE(same(actual, expected));
  return runs;
}

// An emulated team is slow, even if it has little to do.
int64_t items_for(Form form, int64_t full, int64_t small) {
  return sized(full, small) / (uses_teams(form) ? 20 : 1);
}

// ---- Contents and shape

TEST(PaddedArray, HasARowForEachItemAndTheWidthOfTheLongest) {
  for (Form const form : range_forms) {
    Padded const padded(Exec(), "subject");
    run(padded, {form, {2, 0, 5, 0}});
    EXPECT_EQ(padded.label(), "subject");
    EXPECT_EQ(padded.num_rows(), 4);
    EXPECT_EQ(padded.width(), 5);
    EXPECT_TRUE(holds(padded.lengths(), {2, 0, 5, 0}));
    EXPECT_EQ(rows_in(padded)[0], (std::vector<int64_t>{code_of(0, 0), code_of(0, 1)}));
    EXPECT_TRUE(padded.view().span_is_contiguous());
  }
  static_assert(std::is_same_v<Padded::view_type::array_layout, Exec::array_layout>);
}

TEST(PaddedArray, EachCallAddsRowsAndWidensThemAll) {
  for_each_tuning([] {
    for (Form const form : sample(all_forms)) {
      Padded const padded(Exec(), "subject");
      expect_rows(padded, {form, random_ints(items_for(form, 11100, 370), 9, 1)});
      expect_rows(padded, {form, random_ints(items_for(form, 1000, 100), 70, 2)});
      expect_rows(padded, {form, random_ints(3, 70, 3)});
    }
  });
}

TEST(PaddedArray, EmptyRangesAndEmptyRowsAreOrdinary) {
  for (Form const form : all_forms) {
    Padded const padded(Exec(), "subject");
    expect_rows(padded, {form, {}});
    expect_rows(padded, {form, {0, 0}});
    padded.shrink_to_fit(Exec());
    EXPECT_EQ(padded.width(), 0);
    expect_rows(padded, {form, {1}});
    expect_rows(padded, {form, {}});
  }
}

TEST(PaddedArray, OneRowMayBeThousandsOfTimesLonger) {
  for (Form const form : sample(all_forms, 2)) {
    Fill fill(form, random_ints(12, 4, 1));
    fill.bound = fill.counts[7] = static_cast<int>(sized(100000, 2001));
    Padded const padded(Exec(), "subject");
    expect_rows(padded, fill);
    expect_rows(padded, {form, {3}});
  }
}

TEST(PaddedArray, TheWidthEndsWithinATenthOfTheLongestRow) {
  for (Form const form : range_forms) {
    Fill fill(form, tabulate(sized(2000, 120), [](int64_t i) { return static_cast<int>(i); }));
    fill.bound = 100000;
    Padded const padded(Exec(), "subject");
    expect_rows(padded, fill);
    EXPECT_LE(padded.width(), length(fill.counts) * 11 / 10);
  }
}

TEST(PaddedArray, ARefilledArrayShowsNothingOfItsOldRows) {
  for (Form const form : all_forms) {
    Padded const padded(Exec(), "subject");
    run(padded, {Form::range_repeatable, std::vector<int>(12, 6)});
    padded.clear(Exec());
    EXPECT_EQ(padded.num_rows(), 0);
    EXPECT_EQ(padded.width(), 6);
    expect_rows(padded, {form, {0, 2, 9, 0}});
  }
}

TEST(PaddedArray, KeepsWideElementsIntactAndAligned) {
  Bellows::PaddedArray<CacheLine, Space> padded(Exec(), "subject");
  emit_elements(padded, 0, 2);
  emit_elements(padded, 2, 200);
  std::vector<CacheLine> all;
  for (auto const& row : rows_in(padded)) all.insert(all.end(), row.begin(), row.end());
  EXPECT_TRUE(same(all, emitted_elements<CacheLine>(200)));
  EXPECT_TRUE(is_aligned(padded.view().data()));
}

// ---- Among other outputs

struct FillBoth {
  ItemCounts items;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& first, Emit& second, int64_t& runs) const {
    for (int k = 0; k < items(i); ++k) first(code_of(i, k));
    for (int k = 0; k < 2 * items(i); ++k) second(code_of(i, k));
    ++runs;
  }
};

// The second output makes items run again, which the first must not notice.
TEST(PaddedArray, SharesAKernelOverADeviceRange) {
  for_each_tuning([] {
    Fill const once(Form::range_with_bound, random_ints(sized(5000, 100), 40, 1));
    Fill twice = once;
    for (int& count : twice.counts) count *= 2;
    auto const count = uninitialised<int64_t>();
    assign(count, {once.num_rows});
    Padded const first(Exec(), "subject");
    Padded const second(Exec(), "subject");
    int64_t runs = 0;
    Bellows::parallel_emit("both", Bellows::device_range(Exec(), count, once.num_rows + 50),
                           into(first, at_most(40)), into(second, repeatable),
                           into(Kokkos::Sum<int64_t>(runs)),
                           FillBoth{{to_device(once.counts), 0, 1}});
    EXPECT_TRUE(same(rows_in(first), rows_of(once)));
    EXPECT_TRUE(same(rows_in(second), rows_of(twice)));
    EXPECT_EQ(runs, once.num_rows);
  });
}

// Emits row i three times, and then negates its first value in place.
struct RepeatRow {
  Padded::ref_type rows;
  Padded::view_type view;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit) const {
    auto const row = rows.row(i);
    for (int k = 0; k < 3 * row.extent_int(0); ++k) emit(row(k % row.extent(0)));
    if (row.extent(0) > 0) view(i, 0) = -row(0);
  }
};

void repeat_rows(Padded const& padded, int64_t rows) {
  Bellows::parallel_emit("repeat", Range(0, rows), padded, at_most(3 * padded.width()),
                         RepeatRow{padded.ref(), padded.view()});
}

TEST(PaddedArray, AFunctorMayReadAndWriteEarlierRowsWhileItGrows) {
  for_each_tuning([] {
    Fill const fill(Form::range_repeatable, random_ints(sized(3000, 100), 12, 2));
    Padded const padded(Exec(), "subject", fill.num_rows + 7, 1);
    run(padded, fill);
    repeat_rows(padded, fill.num_rows);
    Rows expected = rows_of(fill);
    for (int64_t i = 0; i < fill.num_rows; ++i) {
      int64_t const n = fill.counts[i];
      expected.push_back(tabulate(3 * n, [&](int64_t k) { return code_of(i, k % n); }));
      if (n > 0) expected[i][0] *= -1;
    }
    EXPECT_TRUE(same(rows_in(padded), expected));
  });
}

// ---- The handle

TEST(PaddedArray, ReservedRowsDoNotMoveAndRunOnce) {
  for (Form const form : all_forms) {
    Padded const padded(Exec(), "subject", 4, 2);
    expect_rows(padded, {form, {2}});
    padded.reserve(Exec(), 30, 20);
    padded.reserve(Exec(), 1, 1);
    auto const* const data = padded.view().data();
    EXPECT_LE(expect_rows(padded, {form, {20, 0, 19, 7}}), 1);
    EXPECT_EQ(padded.view().data(), data);
    EXPECT_EQ(padded.width(), 20);
  }
}

TEST(PaddedArray, ShrinksToItsRowsAndTheLongest) {
  Padded const padded(Exec(), "subject", 100, 50);
  Fill const fill(Form::range_repeatable, {3, 17, 0});
  run(padded, fill);
  padded.shrink_to_fit(Exec());
  EXPECT_EQ(padded.width(), 17);
  EXPECT_TRUE(padded.view().span_is_contiguous());
  EXPECT_TRUE(same(rows_in(padded), rows_of(fill)));
}

TEST(PaddedArray, CopiesShareTheRowsAndViewsOutliveThem) {
  Padded padded(Exec(), "subject");
  Padded copy = padded;
  run(copy, {Form::range_repeatable, {2}});
  auto const view = padded.view();
  auto const lengths = padded.lengths();
  padded = copy = Padded();
  EXPECT_TRUE(holds(view, {code_of(0, 0), code_of(0, 1)}));
  EXPECT_TRUE(holds(lengths, {2}));
  EXPECT_TRUE(throws_error([&] { static_cast<void>(padded.width()); }, {"PaddedArray", "default"}));
  EXPECT_TRUE(throws_error([&] { run(padded, {Form::range_repeatable, {1}}); }, {"PaddedArray"}));
}

TEST(PaddedArray, RejectsImpossibleSizes) {
  Padded const padded(Exec(), "subject");
  auto const reserving = [&](int64_t rows, int64_t width) {
    return [=] { padded.reserve(Exec(), rows, width); };
  };
  EXPECT_TRUE(throws_error(reserving(-2, 1), {"subject", "rows", "-2"}));
  EXPECT_TRUE(throws_error(reserving(1, -3), {"subject", "width", "-3"}));
  EXPECT_TRUE(throws_error(reserving(0, int64_t{1} << 31), {"2147483648", "2147483647"}));
  EXPECT_TRUE(throws_error(reserving(int64_t{1} << 40, 1 << 30), {"subject", "no memory"}));
  EXPECT_EQ(padded.width(), 0);
}

TEST(PaddedArrayDeathTest, ARowOutOfRange) {
  expect_abort([] { repeat_rows(Padded(Exec(), "subject"), 1); }, "no such row");
}

// ---- Failures

// The call throws, the earlier rows stay, and the next call works.
void expect_failure(Fill const& fill, std::vector<std::string> const& words) {
  Padded const padded(Exec(), "subject");
  expect_rows(padded, {fill.form, {2, 0, 3}});
  Rows const before = rows_in(padded);
  EXPECT_TRUE(throws_error([&] { run(padded, fill); }, words));
  EXPECT_TRUE(same(rows_in(padded), before));
  expect_rows(padded, {fill.form, {1, 30, 0, 4}});
}

TEST(PaddedArray, ABrokenBoundThrows) {
  for (Form const form : {Form::range_with_bound, Form::teams_with_bound}) {
    for (int64_t const bound : {2, 8}) {  // within the width, and beyond it
      Fill fill(form, {1, 2, 700, 0});
      fill.bound = bound;
      expect_failure(fill, {"subject's rows", "700 values"});
    }
  }
}

TEST(PaddedArray, ASecondRunReplacesTheRowsOfTheFirst) {
  TinyFixedOverflow const overflow;
  for (Form const form : {Form::range_repeatable, Form::teams_repeatable_to_rows}) {
    Fill fill(form, {1, 30000});
    fill.rerun_change = -1;
    Padded const padded(Exec(), "subject");
    EXPECT_EQ(run(padded, fill), 2);
    auto const lengths = to_host(padded.lengths());
    EXPECT_EQ(lengths.at(fill.row_of[0]), 0);
    EXPECT_EQ(lengths.at(fill.row_of[1]), 29999);
  }
}

TEST(PaddedArray, ARowThatIsTakenOrDoesNotExistThrows) {
  for (Form const form : {Form::box_with_bounds_to_rows, Form::teams_repeatable_to_rows}) {
    Fill fill(form, {9, 2, 9, 9});
    fill.row_of[2] = fill.row_of[0];
    expect_failure(fill, {"another item"});
    fill.row_of[2] = 7;
    expect_failure(fill, {"row 7", "adds 7"});
  }
}

TEST(PaddedArray, ARowLongerThanALengthHoldsThrows) {
  if (!on_host || !options().large) GTEST_SKIP() << "one CPU thread emits 2^31 values: use --large";
  Fill fill(Form::range_repeatable, {0, 1 << 16});
  fill.repeats = 1 << 15;
  expect_failure(fill, {"subject", "2147483648", "2147483647"});
}

TEST(PaddedArray, AFailedAllocationLeavesTheEarlierRows) {
  for (Form const form : {Form::range_with_bound, Form::segments}) {
    for_each_allocation_failure([&](Attempt const& attempt) {
      Padded const padded(Exec(), "subject");
      Fill const first(Form::range_repeatable, {2, 1});
      Fill const second(form, {40, 3, 0});
      run(padded, first);
      Rows expected = rows_of(first);
      if (attempt([&] { run(padded, second); })) {
        for (auto const& row : rows_of(second)) expected.push_back(row);
      }
      attempt([&] { padded.shrink_to_fit(Exec()); });
      EXPECT_TRUE(same(rows_in(padded), expected));
    });
  }
}

// ---- Costs

TEST(PaddedArray, ARebuildLoopAllocatesNothingOnceWarm) {
  for (Form const form : all_forms) {
    Padded const padded(Exec(), "subject");
    Fill fill(form, random_ints(items_for(form, 2000, 74), 20, 1));
    fill.bound = 100;
    EXPECT_TRUE(allocates_nothing_once_warm([&] {
      padded.clear(Exec());
      run(padded, fill);
    }));
  }
}

TEST(PaddedArray, ARefillIsOneKernelAndOneWait) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  for (Form const form : range_forms) {
    Padded const padded(Exec(), "subject");
    Fill const fill(form, random_ints(100, 3, 1));
    auto const step = [&] {
      padded.clear(Exec());
      run(padded, fill);
      EXPECT_EQ(padded.view().extent(0), padded.lengths().extent(0));
    };
    EXPECT_TRUE(waits(1, step));
    auto const kernels = observe(step).kernels;
    // On a CPU, the library also clears its counters, by a kernel if they are many.
    auto const is_work = [](auto const& kernel) {
      return kernel.label.find("::control::clear") == std::string::npos;
    };
    EXPECT_EQ(std::count_if(kernels.begin(), kernels.end(), is_work), 1);
  }
}

TEST(PaddedArray, AHugeBoundStaysWithinTheOverflowBudget) {
  constexpr int64_t budget = 1 << 22;
  ScopedOverrides const overrides;
  overrides->overflow_budget = budget;
  for (Form const form : {Form::range_with_bound, Form::teams_with_bound}) {
    auto const peak_bytes = [&](int64_t bound) {
      Fill fill(form, std::vector<int>(items_for(form, 2000, 200), 20));
      fill.bound = bound;
      Padded const padded(Exec(), "subject", fill.num_rows, 20);
      return observe_cold([&] { run(padded, fill); }).peak_bytes;
    };
    EXPECT_LE(peak_bytes(50000), peak_bytes(20) + budget);
  }
}

// The budget covers one value for each item, and an item may emit 1,001.
TEST(PaddedArray, OnlyTheBoundBeyondTheWidthNeedsOverflow) {
  constexpr int width = 100000;
  TinyFixedOverflow const overrides;
  Fill const fill(Form::range_with_bound, {width + 1, 3, width + 1, width});
  Padded const padded(Exec(), "subject", 4, width);
  int64_t overflow = 0;
  overrides->before_allocation = [&](std::string const& label, int64_t bytes) {
    if (label == "subject::overflow") overflow += bytes;
  };
  Bellows::release_cache();
  expect_rows(padded, fill);
  EXPECT_GT(overflow, 0);
  EXPECT_LT(overflow, 8 * width);
}

struct EmitItem {
  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit) const { emit(i); }
};

// Each row takes a whole piece of the overflow for its one value.
TEST(PaddedArray, AFixedOverflowHoldsAPieceForEachRunningItem) {
  TinyFixedOverflow const overrides;
  Padded const padded(Exec(), "subject");
  Bellows::parallel_emit("rows", Range(0, 3000), padded, EmitItem{});
  EXPECT_TRUE(same(values_of(padded, Exec()), tabulate(3000, [](int64_t i) { return i; })));
  EXPECT_EQ(padded.ref().num_rows(), 3000);
}

TEST(PaddedArray, StaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(stays_on_its_instance("subject", [](Exec const& exec) {
    Padded const padded(exec, "subject", 1, 1);
    int longest = 0;
    for (Form const form : all_forms) run(padded, {form, {1, longest += 5}}, exec);
    padded.shrink_to_fit(exec);
  }));
}

TEST(PaddedArray, LosesNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Form const form = all_forms.at(seed % all_forms.size());
    int64_t const n = scramble_below(seed, items_for(form, 3000, 300));
    Padded const padded(exec, "subject", scramble_below(~seed, 100), seed % 5);
    expect_rows(padded, {form, random_ints(n, 2 << seed % 7, seed)}, exec);
  });
}

}  // namespace
}  // namespace BellowsTest::PaddedArrayTests
