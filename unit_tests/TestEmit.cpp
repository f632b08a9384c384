// What parallel_emit promises for all three containers.
#include <limits>
#include <numeric>

#include "Checked.hpp"
#include "Observe.hpp"

namespace BellowsTest::EmitTests {
namespace {

constexpr int64_t mebibyte = int64_t{1} << 20;

template <class Container>
class Emit : public testing::Test {};
using Containers = testing::Types<Vector, Ragged, Map>;
TYPED_TEST_SUITE(Emit, Containers, );

int64_t total(Job const& job) {
  return std::accumulate(job.counts.begin(), job.counts.end(), int64_t{0});
}

// Under --quick, one way in `one_in`.
void for_each_way(int one_in, std::function<void(Contract, Policy)> const& test) {
  for (Contract const contract : all_contracts) {
    for (Policy const policy : sample(all_policies, one_in)) test(contract, policy);
  }
}

// `n` items of which those in [first, last) emit `count` values each.
std::vector<int> burst(int64_t n, int64_t first, int64_t last, int64_t count) {
  return tabulate(n,
                  [=](int64_t i) { return static_cast<int>(i >= first && i < last ? count : 0); });
}

// A job of any policy and contract, whose items emit different numbers of values, often none.
Job random_job(int64_t seed, int64_t most_items) {
  std::mt19937_64 random(seed);
  auto const below = [&](int64_t limit) { return static_cast<int>(random() % limit); };
  Job job({}, all_contracts.at(below(3)), all_policies.at(below(5)));
  int const items = below(job.uses_teams() ? most_items / 16 : most_items);
  int const most = job.uses_teams() ? 100 : 8;
  int const silent_percent = below(100);
  job.counts =
      tabulate(items, [&](int64_t) { return below(100) < silent_percent ? 0 : below(most); });
  job.begin = below(100);
  job.team_size = 16 * below(3);
  job.lanes = 1 << below(4);
  job.num_keys = below(3) == 0 ? 0 : 1 << below(12);
  return job;
}

TYPED_TEST(Emit, StartsEmptyAtCapacityZero) {
  Checked<TypeParam> subject;
  EXPECT_EQ(subject->label(), "subject");
  EXPECT_EQ(subject->capacity(), 0);
  EXPECT_TRUE(subject.is_right());
}

TYPED_TEST(Emit, GrowsFromNothingAtEveryBoundary) {
  for_each_tuning([] {
    for (Contract const contract : all_contracts) {
      for (int64_t const n : sample(boundary_sizes())) {
        ASSERT_TRUE(Checked<TypeParam>().emits(Job(random_ints(n, 3, n), contract)));
      }
    }
  });
}

TYPED_TEST(Emit, HandlesEveryDensity) {
  int64_t const n = sized(20011, 2500);
  auto const draws = random_ints(n, 1000, 1);
  for (Contract const contract : all_contracts) {
    for (int const per_thousand : sample({0, 1, 59, 500, 999, 1000}, 2)) {
      Job job(tabulate(n, [&](int64_t i) { return draws[i] < per_thousand ? 1 : 0; }), contract);
      job.bound = 1;
      EXPECT_TRUE(Checked<TypeParam>().emits(job)) << per_thousand << " per thousand";
    }
  }
}

TYPED_TEST(Emit, TakesEveryPolicy) {
  for_each_tuning([] {
    for_each_way(4, [](Contract contract, Policy policy) {
      Checked<TypeParam> subject;
      for (int64_t const n : {int64_t{0}, int64_t{1}, sized(2220, 148)}) {
        Job job(random_ints(n, 9, n), contract, policy);
        job.begin = 11;
        ASSERT_TRUE(subject.emits(job));
      }
    });
  });
}

TYPED_TEST(Emit, TakesTeamsOfEveryShape) {
  constexpr std::array<std::array<int, 2>, 7> shapes{
      {{0, 1}, {0, 8}, {1, 1}, {1, 32}, {3, 4}, {48, 1}, {128, 2}}};
  for_each_way(1, [&](Contract contract, Policy policy) {
    Job job(random_ints(sized(100, 10), 600, 2), contract, policy);
    if (!job.uses_teams()) return;
    for (auto const [team_size, lanes] : sample(shapes)) {
      job.team_size = team_size;
      job.lanes = lanes;
      EXPECT_TRUE(Checked<TypeParam>().emits(job));
    }
  });
}

// Kokkos 4.2 to 4.4 report half the threads of an RDNA card.
TYPED_TEST(Emit, TakesMoreThreadsThanKokkosReports) {
  if (!emulated) GTEST_SKIP() << "only the emulated GPU can misreport its threads";
  understate_concurrency(8, [] {
    for (Contract const contract : all_contracts) {
      for (Policy const policy : {Policy::range, Policy::teams}) {
        EXPECT_TRUE(Checked<TypeParam>().emits(Job(random_ints(300, 60, 1), contract, policy)));
      }
    }
  });
}

TYPED_TEST(Emit, PassesIndicesThatNeedSixtyFourBits) {
  for (Contract const contract : all_contracts) {
    for (int64_t const begin : {(int64_t{1} << 32) - 50, int64_t{-50}}) {
      Job job(random_ints(100, 4, 3), contract);
      job.begin = begin;
      EXPECT_TRUE(Checked<TypeParam>().emits(job));
    }
  }
}

TYPED_TEST(Emit, AddsToWhatItHolds) {
  int64_t seed = 0;
  for_each_tuning([&] {
    Checked<TypeParam> subject;
    for (int64_t call = 0; call < sized(10, 2); ++call, ++seed) {
      ASSERT_TRUE(subject.emits(random_job(seed, sized(6000, 800)))) << "seed " << seed;
    }
  });
}

TYPED_TEST(Emit, OverflowsByAnyAmount) {
  for_each_tuning([] {
    for (Contract const contract : all_contracts) {
      int64_t const capacity = Checked<TypeParam>(1000)->capacity();
      for (int64_t const excess : sample({-1, 0, 1, 33, 5000})) {
        Job const job(std::vector<int>(capacity + excess, 1), contract);
        ASSERT_TRUE(Checked<TypeParam>(1000).emits(job)) << "excess " << excess;
      }
    }
  });
}

// Output that keeps getting denser defeats any estimate, so one call grows many times.
TYPED_TEST(Emit, GrowsManyTimesInOneCall) {
  ScopedOverrides const overrides;
  overrides->tile_items = 1;
  overrides->teams = 1;
  overrides->overflow_budget = 1;
  int64_t const n = sized(40000, 4000);
  for (Contract const contract : all_contracts) {
    Job const job(tabulate(n, [&](int64_t i) { return 1 << (12 * i / n) >> 7; }), contract);
    EXPECT_TRUE(Checked<TypeParam>(1).emits(job));
  }
}

// Two of them share a warp's step, and the third comes after it.
TYPED_TEST(Emit, TakesItemsFarLongerThanTheRest) {
  for_each_tuning([] {
    for_each_way(4, [](Contract contract, Policy policy) {
      Job job(random_ints(sized(300, 70), 3, 4), contract, policy);
      job.counts[17] = static_cast<int>(sized(10000, 2000));
      job.counts[18] = static_cast<int>(sized(3000, 400));
      job.counts[69] = static_cast<int>(sized(5000, 700));
      ASSERT_TRUE(Checked<TypeParam>().emits(job));
    });
  });
}

TYPED_TEST(Emit, TakesTheLargestBoundThatItemsReach) {
  Job job(random_ints(50, 4, 5));
  job.bound = std::numeric_limits<int64_t>::max();
  Checked<TypeParam> subject;
  // No memory could hold one such item, so a clear error is as right as the result.
  try {
    EXPECT_TRUE(subject.emits(job));
  } catch (Bellows::Error const&) {
    EXPECT_TRUE(subject.recovers(job));
  }
}

TYPED_TEST(Emit, WithEnoughCapacityRunsOnceAndAllocatesNothing) {
  for_each_way(2, [](Contract contract, Policy policy) {
    Job const job(random_ints(sized(3000, 200), 5, 6), contract, policy);
    Checked<TypeParam> subject(total(job));
    EXPECT_TRUE(allocates_nothing_once_warm([&] {
      subject.clear();
      subject.run(job);
    })) << job;
    EXPECT_TRUE(subject.ran_between(1, 1)) << job;
    EXPECT_TRUE(subject.is_right()) << job;
  });
}

TYPED_TEST(Emit, ShowsToolsNoEmptyAllocationOnANewInstance) {
  Exec const exec = new_instance();
  Job const job(random_ints(200, 5, 6));
  Checked<TypeParam> subject(total(job), exec);
  EXPECT_EQ(observe_cold([&] { subject.run(job); }).empty_allocations, 0);
  EXPECT_TRUE(subject.is_right());
}

TYPED_TEST(Emit, RebuildLoopAllocatesNothingAfterItsFirstStep) {
  for (Contract const contract : all_contracts) {
    Job job(random_ints(sized(20000, 600), 20, 7), contract);
    Checked<TypeParam> subject;
    subject.run(job);
    Observed const later_steps = observe([&] {
      for (int step = 0; step < 3; ++step) {
        std::rotate(job.counts.begin(), job.counts.begin() + 100, job.counts.end());
        subject.clear();
        subject.run(job);
      }
    });
    EXPECT_TRUE(same(later_steps.allocations, {})) << job;
    EXPECT_TRUE(subject.is_right());
  }
}

TYPED_TEST(Emit, ClearKeepsTheCapacity) {
  Checked<TypeParam> subject;
  ASSERT_TRUE(subject.emits(Job(random_ints(1000, 5, 8))));
  int64_t const capacity = subject->capacity();
  subject.clear();
  EXPECT_EQ(subject->capacity(), capacity);
  EXPECT_TRUE(subject.is_right());
  EXPECT_TRUE(subject.emits(Job(random_ints(700, 5, 9))));
}

TYPED_TEST(Emit, ReserveAndShrinkKeepTheContents) {
  Checked<TypeParam> subject;
  ASSERT_TRUE(subject.emits(Job(random_ints(1000, 5, 10))));
  subject->reserve(Exec(), 100000);
  int64_t const capacity = subject->capacity();
  EXPECT_GE(capacity, 100000);
  EXPECT_TRUE(subject.is_right());
  subject->reserve(Exec(), 1);
  EXPECT_EQ(subject->capacity(), capacity);
  subject->shrink_to_fit(Exec());
  EXPECT_LE(subject->capacity(), 2 * subject.size());
  EXPECT_TRUE(subject.is_right());
  EXPECT_TRUE(subject.emits(Job(random_ints(3000, 5, 11))));
  subject.clear();
  subject->shrink_to_fit(Exec());
  EXPECT_EQ(subject->capacity(), 0);
  EXPECT_TRUE(subject.emits(Job({1, 2, 3})));
}

TYPED_TEST(Emit, CopiesShareGrowth) {
  Checked<TypeParam> subject;
  TypeParam copy = *subject;
  ASSERT_TRUE(subject.emits(Job(random_ints(1000, 5, 12))));
  EXPECT_EQ(copy.capacity(), subject->capacity());
  Tally const expected = contents(Exec(), *subject);
  *subject = TypeParam();
  EXPECT_TRUE(same(contents(Exec(), copy), expected));
}

// ---- Memory

template <class Container>
int64_t peak_bytes(Job const& job) {
  ScopedOverrides const overrides;
  overrides->on_chip_bytes.reset();
  Checked<Container> subject;
  int64_t const peak = observe_cold([&] { subject.run(job); }).peak_bytes;
  EXPECT_TRUE(subject.is_right()) << job;
  return peak;
}

// From capacity zero, the peak is at most nine times the result, plus a fixed part. That part is
// what the same items take to emit nothing, and a container may hold it twice while it grows.
template <class Container>
void expect_promised_peak(std::vector<int> const& counts) {
  ScopedOverrides const overrides;
  overrides->overflow_budget = mebibyte / 4;
  int64_t const bytes_per_value = std::is_same_v<Container, Map> ? 32 : 8;  // a half-empty table
  for (Contract const contract : all_contracts) {
    Job const job(counts, contract);
    int64_t const fixed = peak_bytes<Container>(Job(std::vector<int>(counts.size()), contract));
    EXPECT_LE(peak_bytes<Container>(job), 9 * bytes_per_value * total(job) + 2 * fixed) << job;
  }
}

TYPED_TEST(Emit, PeakMemoryWhenAllOutputComesFirst) {
  int64_t const n = sized(1000000, 20000);
  expect_promised_peak<TypeParam>(burst(n, 0, n / 50, 20));
}

TYPED_TEST(Emit, PeakMemoryWhenAllOutputComesLast) {
  int64_t const n = sized(1000000, 20000);
  expect_promised_peak<TypeParam>(burst(n, n - 500, n, sized(400, 20)));
}

// A single GPU thread emits them all, which takes seconds at full size.
TYPED_TEST(Emit, PeakMemoryWhenOneItemEmitsEverything) {
  int64_t const values = sized(std::is_same_v<TypeParam, Vector> ? 10000000 : 200000, 30000);
  expect_promised_peak<TypeParam>(burst(5000, 1234, 1235, values));
}

TYPED_TEST(Emit, OnlyRowsTakeMemoryForEachItem) {
  ScopedOverrides const overrides;
  overrides->overflow_budget = mebibyte;
  overrides->teams = 2;
  int64_t const n = sized(1000000, 30000);
  // The ten values count too, since the growth for them depends on how many items are left.
  int64_t const result_bytes = int64_t{32} * 10 + (std::is_same_v<TypeParam, Ragged> ? 8 * n : 0);
  for (Contract const contract : all_contracts) {
    EXPECT_LE(peak_bytes<TypeParam>(Job(burst(n + 5000, 0, 10, 1), contract)),
              peak_bytes<TypeParam>(Job(burst(5000, 0, 10, 1), contract)) + 9 * result_bytes);
  }
}

// Covering every item's bound would take gigabytes. There are values enough to make a ragged
// array's pool grow in any schedule, and it holds its overflow twice meanwhile.
TYPED_TEST(Emit, AHugeBoundStaysWithinTheOverflowBudget) {
  ScopedOverrides const overrides;
  constexpr int64_t budget = 128 * mebibyte;
  overrides->overflow_budget = budget;
  for (Policy const policy : {Policy::range, Policy::teams_with_plan}) {
    Job job(std::vector<int>(sized(20000, 400), 50), Contract::at_most, policy);
    int64_t const result_bytes = 32 * total(job);
    job.bound = 50;
    int64_t const tight = peak_bytes<TypeParam>(job);
    job.bound = 2000000;
    EXPECT_LE(peak_bytes<TypeParam>(job), tight + 9 * result_bytes + budget) << job;
  }
}

// ---- Broken contracts

TYPED_TEST(Emit, NamesTheItemThatBreaksItsBound) {
  for (Policy const policy : all_policies) {
    for (int64_t const capacity : sample({0, 10000}, 2)) {
      Checked<TypeParam> subject(capacity);
      ASSERT_TRUE(subject.emits(Job({4, 0, 1})));
      Job job(std::vector<int>(sized(1009, 211), 2), Contract::at_most,
              policy);  // prime: a box of one column
      job.begin = job.uses_teams() ? 0 : 5000;
      job.bound = 2;
      job.cheat = sized(777, 177);
      std::string const item = std::to_string(job.begin + job.cheat);
      EXPECT_TRUE(throws_error([&] { subject.run(job); }, {"job", item, "3", "2"})) << job;
      EXPECT_TRUE(subject.ran_between(0, 1)) << job;
      ++job.counts[job.cheat];
      EXPECT_TRUE(subject.recovers(job)) << job;
    }
  }
}

TYPED_TEST(Emit, SurvivesItemsThatFarExceedTheirBound) {
  for_each_tuning([] {
    for (int64_t const bound : sample({0, 1}, 2)) {
      Checked<TypeParam> subject(10);
      Job job(std::vector<int>(sized(5000, 100), 200));
      job.bound = bound;
      EXPECT_TRUE(throws_error([&] { subject.run(job); }, {"job"}));
      EXPECT_TRUE(subject.recovers(job));
    }
  });
}

// On a GPU, a lane gathers its values in a column, which it may fill before the others do.
TEST(EmitSeveral, FillsColumnsEvenlyOrInOneLane) {
  ScopedOverrides const overrides;
  overrides->teams = 1;
  for (int const bound : {2, 8, 9}) {
    for (int const period : {1, 64}) {
      Job job(std::vector<int>(6001));
      job.bound = bound;
      for (int64_t i = 0; i < length(job.counts); i += period) {
        job.counts[i] = period > 1 ? bound : static_cast<int>(scramble_below(i, bound + 1));
      }
      Checked<Vector> subject;
      EXPECT_TRUE(subject.emits(job));
      subject.clear();
      EXPECT_TRUE(subject.emits(job));
    }
  }
}

TEST(EmitSeveral, NamesALateItemThatOverrunsItsColumn) {
  ScopedOverrides const overrides;
  overrides->teams = 1;
  Checked<Vector> subject(20000);
  Job job(std::vector<int>(6000, 2));
  job.bound = 3;
  job.counts[5555] = 500;
  EXPECT_TRUE(throws_error([&] { subject.run(job); }, {"item 5555", "500 values", "at_most(3)"}));
  EXPECT_TRUE(subject.recovers(job));
}

// Only that item's lane knows of it, and its column is longer than the others by one value.
TEST(EmitSeveral, NamesALateItemThatIsOneBeyondItsBound) {
  ScopedOverrides const overrides;
  overrides->teams = 1;
  for (int const item : {5427, 5555}) {  // in the first step of a tile, and in its last
    Checked<Vector> subject(20000);
    Job job(std::vector<int>(6000, 2));
    job.bound = 2;
    job.counts[item] = 3;
    EXPECT_TRUE(
        throws_error([&] { subject.run(job); }, {"item " + std::to_string(item), "3 values"}));
    EXPECT_TRUE(subject.recovers(job));
  }
}

TYPED_TEST(Emit, OneValueBreaksABoundOfZero) {
  Checked<TypeParam> subject(10);
  Job job(std::vector<int>(3000));
  job.bound = 0;
  job.counts[1234] = 1;
  EXPECT_TRUE(throws_error([&] { subject.run(job); }, {"item 1234", "at_most(0)"}));
  EXPECT_TRUE(subject.recovers(job));
}

template <class Container>
class EmitAgain : public testing::Test {
  TinyFixedOverflow overflow_;
};
using Sequences = testing::Types<Vector, Ragged>;
TYPED_TEST_SUITE(EmitAgain, Sequences, );

Job job_that_runs_out(Contract contract, Policy policy) {
  Job job(std::vector<int>(sized(12, 3), 60000), contract, policy);
  job.may_run_out = true;
  return job;
}

TYPED_TEST(EmitAgain, DeliversAllOnTheSecondRun) {
  for (Policy const policy : sample(all_policies, 2)) {
    Checked<TypeParam> subject(100);
    EXPECT_TRUE(subject.emits(Job({1, 2})));
    EXPECT_TRUE(subject.emits(job_that_runs_out(Contract::repeatable, policy)));
    EXPECT_TRUE(subject.ran_between(2, 2));
  }
}

TYPED_TEST(EmitAgain, ThrowsIfTheCountChanges) {
  for (Policy const policy : {Policy::range, Policy::teams}) {
    for (int const change : sample({-1, 1, 300}, 2)) {
      Checked<TypeParam> subject;
      Job job = job_that_runs_out(Contract::repeatable, policy);
      job.rerun_change = change;
      EXPECT_TRUE(throws_error([&] { subject.run(job); }, {"subject", "not repeatable"})) << job;
      for (int& count : job.counts) ++count;
      EXPECT_TRUE(subject.recovers(job)) << job;
    }
  }
}

TYPED_TEST(Emit, AFixedOverflowThatRunsOutNamesTheRemedies) {
  TinyFixedOverflow const overflow;
  for (Contract const contract : {Contract::none, Contract::repeatable}) {
    if (contract == Contract::repeatable && !std::is_same_v<TypeParam, Map>) continue;
    for (Policy const policy : sample(all_policies, 2)) {
      Checked<TypeParam> subject;
      EXPECT_TRUE(subject.emits(Job({1, 2})));
      Job const job = job_that_runs_out(contract, policy);
      EXPECT_TRUE(throws_error([&] { subject.run(job); },
                               {"subject", "bytes", "reserve", "at_most", "BELLOWS_OVERFLOW_MIB"}));
      EXPECT_TRUE(subject.ran_between(0, 1)) << job;
      EXPECT_TRUE(subject.recovers(job)) << job;
    }
  }
}

TYPED_TEST(Emit, AFixedOverflowNeverRunsOutUnderABound) {
  TinyFixedOverflow const overflow;
  for (Policy const policy : sample(all_policies, 2)) {
    EXPECT_TRUE(Checked<TypeParam>().emits(job_that_runs_out(Contract::at_most, policy)));
  }
}

TYPED_TEST(Emit, RejectsNegativeSizes) {
  Checked<TypeParam> subject;
  EXPECT_TRUE(throws_error([] { TypeParam(Exec(), "subject", -7); }, {"subject", "-7"}));
  EXPECT_TRUE(throws_error([&] { subject->reserve(Exec(), -7); }, {"subject", "-7"}));
  EXPECT_TRUE(throws_error([&] { subject.run(Job({1, -7, 1})); }, {"job", "-7"}));
}

TYPED_TEST(Emit, RejectsACapacityWhoseBytesOverflow) {
  Checked<TypeParam> subject;
  ASSERT_TRUE(subject.emits(Job({1, 2, 3})));
  for (int64_t const capacity : {int64_t{1} << 61, std::numeric_limits<int64_t>::max()}) {
    EXPECT_TRUE(throws_error([&] { subject->reserve(Exec(), capacity); }, {"subject"}));
    EXPECT_TRUE(subject.is_right());
  }
}

template <class Container>
void expect_unusable(Container& container) {
  Exec const exec;
  EXPECT_TRUE(throws_error([&] { launch(exec, container, Job({1}), 0, filled(1, 0)); }));
  EXPECT_TRUE(throws_error([&] { static_cast<void>(container.ref()); }));
  EXPECT_TRUE(throws_error([&] { static_cast<void>(container.capacity()); }));
  EXPECT_TRUE(throws_error([&] { contents(exec, container); }));
  EXPECT_TRUE(throws_error([&] { container.reserve(exec, 1); }));
  EXPECT_TRUE(throws_error([&] { container.clear(exec); }));
  EXPECT_TRUE(throws_error([&] { container.shrink_to_fit(exec); }));
}

TYPED_TEST(Emit, EmptyHandlesThrow) {
  TypeParam never_made;
  expect_unusable(never_made);
  Checked<TypeParam> subject(10);
  TypeParam const taker = std::move(*subject);
  EXPECT_GE(taker.capacity(), 10);
  expect_unusable(*subject);
}

// ---- Faults

TYPED_TEST(Emit, SurvivesAllocationFailureWhileGrowing) {
  ScopedOverrides const overrides;
  overrides->tile_items = 1;
  overrides->overflow_budget = 256;
  for_each_way(1, [](Contract contract, Policy policy) {
    if (options().quick && policy != Policy::range) return;
    Job const job(random_ints(policy == Policy::range ? sized(1500, 600) : 150, 6, 13), contract,
                  policy);
    SCOPED_TRACE(job);
    for_each_allocation_failure([&](Attempt const& attempt) {
      Checked<TypeParam> subject;
      subject.run(Job({3, 0, 4}));
      EXPECT_TRUE(attempt([&] { subject.run(job); }) ? subject.is_right() : subject.recovers(job));
    });
  });
}

template <class Container>
void expect_all_or_nothing(std::function<void(Container&)> const& resize) {
  for_each_allocation_failure([&](Attempt const& attempt) {
    Checked<Container> subject(5000);
    subject.run(Job({3, 0, 4}));
    int64_t const capacity = subject->capacity();
    bool const resized = attempt([&] { resize(*subject); });
    EXPECT_EQ(subject->capacity() != capacity, resized);
    EXPECT_TRUE(subject.is_right());
    EXPECT_TRUE(subject.emits(Job({5, 6})));
  });
}

TYPED_TEST(Emit, AFailedReserveChangesNothing) {
  expect_all_or_nothing<TypeParam>([](TypeParam& container) { container.reserve(Exec(), 50000); });
}

TYPED_TEST(Emit, AFailedShrinkChangesNothing) {
  expect_all_or_nothing<TypeParam>([](TypeParam& container) { container.shrink_to_fit(Exec()); });
}

TYPED_TEST(Emit, AFailedConstructionLeaksNothing) {
  for_each_allocation_failure(
      [](Attempt const& attempt) { attempt([] { TypeParam(Exec(), "subject", 100); }); });
}

TYPED_TEST(Emit, GrowsByLessWhenMemoryIsShort) {
  Checked<TypeParam> subject;
  Job const first(std::vector<int>(sized(20000, 10000), 1));
  subject.run(first);
  subject->shrink_to_fit(Exec());
  Job const job(std::vector<int>(subject->capacity() - subject.size() + 10, 1));
  int refusals = 2;  // the preferred size, before and after emptying the cache
  ScopedOverrides const overrides;
  overrides->before_allocation = [&](std::string const& label, int64_t bytes) {
    bool const is_growth = label.find("subject") != std::string::npos && bytes > 8 * total(first);
    if (is_growth && refusals-- > 0) throw std::bad_alloc();
  };
  EXPECT_TRUE(subject.emits(job));
  EXPECT_LT(refusals, 0);
}

// ---- Labels and instances

// An application's profile, or its own test of its labels, then finds nothing that it did not name.
TYPED_TEST(Emit, LabelsItsWorkAfterTheCallOrTheContainer) {
  for_each_way(2, [](Contract contract, Policy policy) {
    Job const job(random_ints(sized(3000, 200), 5, 14), contract, policy);
    Checked<TypeParam> subject(10);
    Observed const observed = observe_cold([&] { subject.run(job); });
    std::vector<std::string> labels = observed.allocations;
    for (auto const& kernel : observed.kernels) labels.push_back(kernel.label);
    for (auto const& label : labels) {
      bool const named = label.rfind("subject", 0) == 0 || label.rfind("Kokkos::", 0) == 0;
      EXPECT_TRUE(named || label == "Bellows::result") << label << " in " << job;
    }
    EXPECT_GT(length(labels), 2);
  });
}

TYPED_TEST(Emit, StaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  for_each_way(2, [](Contract contract, Policy policy) {
    Job const job(random_ints(sized(3000, 200), 5, 14), contract, policy);
    EXPECT_TRUE(stays_on_its_instance("subject", [&](Exec const& exec) {
      Checked<TypeParam> subject(10, exec);
      EXPECT_TRUE(subject.emits(job));
      subject->reserve(exec, sized(50000, 5000));
      subject->shrink_to_fit(exec);
      subject.clear();
    })) << job;
  });
}

TYPED_TEST(Emit, LosesNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Checked<TypeParam> subject(scramble_below(seed, 20), exec);
    EXPECT_TRUE(subject.emits(random_job(seed, sized(6000, 1000))));
  });
}

}  // namespace
}  // namespace BellowsTest::EmitTests
