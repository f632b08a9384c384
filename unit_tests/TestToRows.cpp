// A RaggedArray whose rows the items name.
#include "Job.hpp"
#include "Observe.hpp"

namespace BellowsTest::ToRowsTests {
namespace {

using Rows = std::vector<std::vector<int64_t>>;

// The emitted codes are those of the row, so a value in another row shows.
struct FillRows {
  ItemCounts items;
  ItemCounts rows;
  View<int*> runs;

  KOKKOS_FUNCTION void operator()(int64_t i, Ragged::emitter_type& emit) const {
    fill(items.item(i), emit);
  }
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Ragged::emitter_type& emit) const {
    fill(items.item(i, j), emit);
  }
  KOKKOS_FUNCTION void operator()(Member const& team, Ragged::emitter_type& emit) const {
    int64_t const item = team.league_rank();
    Kokkos::single(Kokkos::PerTeam(team), [&] { Kokkos::atomic_add(&runs(item), 1); });
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, items.counts(item)),
                         [&](int place) { emit(code_of(rows.counts(item), place)); });
  }

  KOKKOS_FUNCTION void fill(int64_t item, Ragged::emitter_type& emit) const {
    Kokkos::atomic_add(&runs(item), 1);
    for (int k = 0; k < items.counts(item); ++k) emit(code_of(rows.counts(item), k));
  }
};

constexpr std::array<Policy, 3> policies{Policy::range, Policy::box, Policy::teams};

// Adds `num_rows` rows, of which item i fills `row_of[i]`. Only a box has a bound. Returns the most
// runs of an item.
int fill_rows(Ragged const& ragged, Policy policy, std::vector<int> const& counts,
              std::vector<int> const& row_of, int64_t num_rows, Exec const& exec = {}) {
  int64_t const n = length(counts);
  int64_t const begin = policy == Policy::teams ? 0 : 5;
  int64_t const columns = columns_for(n);
  FillRows const f{{to_device(counts, exec), begin, columns},
                   {to_device(row_of, exec), begin, columns},
                   filled(n + 1, 0, exec)};
  auto const emit = [&](auto const& over, auto const& contract) {
    Bellows::parallel_emit("subject's rows", over,
                           Bellows::into(ragged, contract, Bellows::to_rows(num_rows, f.rows)), f);
  };
  if (policy == Policy::range) {
    emit(Range(exec, begin, begin + n), Bellows::repeatable);
  } else if (policy == Policy::box) {
    using Point = Box<2>::point_type;
    Point const lower{begin, ItemCounts::first_column};
    Point const upper{begin + n / columns, lower[1] + columns};
    emit(Box<2>(exec, lower, upper), Bellows::at_most(f.items));
  } else {
    emit(teams_for(exec, Job(counts)), Bellows::repeatable);
  }
  return in_order(to_host(f.runs, exec)).back();
}

Rows rows_in(Ragged const& ragged, Exec const& exec = {}) {
  auto const starts = to_host(ragged.row_map(), exec);
  auto const entries = to_host(ragged.entries(), exec);
  return tabulate(ragged.num_rows(), [&](int64_t row) {
    return tabulate(starts[row + 1] - starts[row],
                    [&](int64_t k) { return entries.at(starts[row] + k); });
  });
}

// A seeded choice of `n` different rows.
std::vector<int> some_rows(int64_t n, int64_t num_rows, int64_t seed) {
  auto rows = tabulate(num_rows, [](int64_t row) { return static_cast<int>(row); });
  std::shuffle(rows.begin(), rows.end(), std::mt19937_64(seed));
  rows.resize(n);
  return rows;
}

// Returns the most runs of an item.
int expect_rows(Ragged const& ragged, Policy policy, std::vector<int> const& counts,
                int64_t num_rows, Exec const& exec = {}) {
  SCOPED_TRACE(Job(counts, Contract::at_most, policy));
  auto const row_of = some_rows(length(counts), num_rows, num_rows);
  Rows expected = rows_in(ragged, exec);
  int64_t const first = length(expected);
  expected.resize(first + num_rows);
  for (int64_t i = 0; i < length(counts); ++i) {
    expected[first + row_of[i]] =
        tabulate(counts[i], [&](int64_t place) { return code_of(row_of[i], place); });
  }
  int const runs = fill_rows(ragged, policy, counts, row_of, num_rows, exec);
  EXPECT_LE(runs, policy == Policy::box ? 1 : 2);
  Rows actual = rows_in(ragged, exec);
  for (int64_t row = first; policy == Policy::teams && row < length(actual); ++row) {
    actual[row] = in_order(actual[row]);
  }
  EXPECT_TRUE(same(actual, expected));
  return runs;
}

TEST(ToRows, ItemsFillTheRowsThatTheyNameAndLeaveTheOthersEmpty) {
  for_each_tuning([] {
    for (Policy const policy : sample(policies, 2)) {
      int64_t const n = policy == Policy::teams ? sized(500, 40) : sized(11100, 740);
      Ragged const ragged(Exec(), "subject");
      expect_rows(ragged, policy, random_ints(n, 9, 1), n);
      expect_rows(ragged, policy, random_ints(n / 10, 150, 2), 3 * n);
    }
  });
}

TEST(ToRows, AnEmptyRangeAddsEmptyRows) {
  for (Policy const policy : policies) {
    Ragged const ragged(Exec(), "subject");
    for (int64_t const num_rows : {0, 7}) expect_rows(ragged, policy, {}, num_rows);
    expect_rows(ragged, policy, {2, 0, 3}, 4);
    expect_rows(ragged, policy, {}, 5000);
  }
}

TEST(ToRows, AnItemThatRunsAgainKeepsItsRow) {
  TinyFixedOverflow const overflow;
  for (Policy const policy : {Policy::range, Policy::teams}) {
    EXPECT_EQ(
        expect_rows(Ragged(Exec(), "subject"), policy, std::vector<int>(sized(6, 3), 20000), 9), 2);
  }
}

// The item at 70 of 100 names `row`. The call throws and adds nothing, and the next one works.
void expect_refused(int row, std::vector<std::string> const& words) {
  for (Policy const policy : policies) {
    Ragged const ragged(Exec(), "subject");
    expect_rows(ragged, policy, {2, 0, 3}, 4);
    Rows const before = rows_in(ragged);
    auto row_of = tabulate(100, [](int64_t i) { return static_cast<int>(2 * i); });
    row_of[70] = row;
    EXPECT_TRUE(throws_error(
        [&] { fill_rows(ragged, policy, random_ints(100, 50, 0), row_of, 200); }, words));
    EXPECT_TRUE(same(rows_in(ragged), before));
    expect_rows(ragged, policy, random_ints(100, 5, 1), 200);
  }
}

TEST(ToRows, ARowNamedTwiceThrows) {
  expect_refused(138, {"subject's rows", "row 138", "another item"});
  expect_refused(0, {"subject's rows", "row 0", "another item"});
}

TEST(ToRows, ARowOutOfRangeThrows) {
  for (int const row : {-1, 200, 2000000000}) {
    expect_refused(row, {"subject's rows", "row " + std::to_string(row), "adds 200"});
  }
}

TEST(ToRows, TooFewRowsThrow) {
  Ragged const ragged(Exec(), "subject");
  EXPECT_TRUE(throws_error([&] { fill_rows(ragged, Policy::range, {1}, {0}, 0); }, {"adds 0"}));
  EXPECT_TRUE(throws_error([&] { fill_rows(ragged, Policy::range, {}, {}, -3); }, {"rows", "-3"}));
  EXPECT_EQ(ragged.num_rows(), 0);
}

TEST(ToRows, ARebuildLoopAllocatesNothingOnceWarm) {
  Ragged const ragged(Exec(), "subject");
  EXPECT_TRUE(allocates_nothing_once_warm([&] {
    ragged.clear(Exec());
    expect_rows(ragged, Policy::range, random_ints(500, 9, 0), 700);
  }));
}

TEST(ToRows, LosesNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Policy const policy = policies.at(seed % policies.size());
    int64_t const n = scramble_below(seed, policy == Policy::teams ? 50 : sized(3000, 500));
    expect_rows(Ragged(exec, "subject", scramble_below(~seed, 100)), policy,
                random_ints(n, 2 << seed % 7, seed), n + seed % 2 * 100, exec);
  });
}

}  // namespace
}  // namespace BellowsTest::ToRowsTests
