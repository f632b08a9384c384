#include <Bellows_Accumulator.hpp>

#include <cmath>
#include <limits>
#include <thread>

#include "Extremes.hpp"
#include "Observe.hpp"

namespace BellowsTest::AccumulatorTests {
namespace {

namespace Op = Bellows::Op;
template <class T, class Operation = Op::Sum>
using Accumulator = Bellows::Accumulator<T, Operation, Space>;

// Item i combines values(i % values.size()) into bins(i); a bin of `skip` leaves it out.
constexpr int skip = -100;
template <class Ref, class T>
struct Combine {
  Ref accumulator;
  View<T const*> values;
  View<int const*> bins;  // if empty, the form without a bin is used

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    T const value = values(i % values.extent_int(0));
    if (bins.size() == 0) {
      accumulator.combine(value);
    } else if (bins(i) != skip) {
      accumulator.combine(bins(i), value);
    }
  }
};

template <class T, class Operation>
void combine(Accumulator<T, Operation> const& accumulator, int64_t n, std::vector<T> const& values,
             std::vector<int> const& bins = {}, Exec const& exec = {}) {
  using Ref = typename Accumulator<T, Operation>::ref_type;
  Kokkos::parallel_for(
      own_label, Range(exec, 0, n),
      Combine<Ref, T>{accumulator.ref(), to_device(values, exec), to_device(bins, exec)});
}

// Bins of which about a third are `skip`, so that the lanes of a warp diverge.
std::vector<int> random_bins(int64_t n, int64_t num_bins, int64_t seed) {
  auto bins = random_ints(n, num_bins, seed);
  for (int64_t i = 0; i < n; ++i) {
    if (scramble_below(seed - i, 3) == 0) bins[i] = skip;
  }
  return bins;
}

// A user's operation on a value wider than any atomic, whose identity is not all zeros.
struct Bounds {
  KOKKOS_FUNCTION TwelveBytes operator()(TwelveBytes const& a, TwelveBytes const& b) const {
    TwelveBytes both = a;
    both.word[0] = b.word[0] < a.word[0] ? b.word[0] : a.word[0];
    both.word[1] = b.word[1] > a.word[1] ? b.word[1] : a.word[1];
    both.word[2] += b.word[2];
    return both;
  }
  static KOKKOS_FUNCTION TwelveBytes identity() {
    TwelveBytes none(0);
    none.word = {{1000, -1000, 0}};
    return none;
  }
};

struct BitwiseXor {
  KOKKOS_FUNCTION std::uint8_t operator()(std::uint8_t a, std::uint8_t b) const { return a ^ b; }
  static KOKKOS_FUNCTION std::uint8_t identity() { return 0; }
};

template <class T, class Operation>
struct Kind {
  using Value = T;
  using Subject = Accumulator<T, Operation>;

  static T serially(T const& a, T const& b) {
    if constexpr (std::is_same_v<Operation, Op::Sum>)
      return a + b;
    else if constexpr (std::is_same_v<Operation, Op::Min>)
      return std::min(a, b);
    else if constexpr (std::is_same_v<Operation, Op::Max>)
      return std::max(a, b);
    else
      return Operation()(a, b);
  }
};

// Compares the bins that received something; the identity has tests of its own.
template <class K>
testing::AssertionResult matches_serial_loop(int64_t n, int64_t num_bins, int64_t seed,
                                             Exec const& exec = {}) {
  using T = typename K::Value;
  auto const values =
      tabulate(n, [&](int64_t i) { return T(scramble_below(i + seed, 201) - 100); });
  auto const bins = random_bins(n, num_bins, seed);
  typename K::Subject accumulator(exec, "subject", num_bins);
  combine(accumulator, n, values, bins, exec);
  auto const actual = to_host(accumulator.values(exec), exec);
  auto expected = actual;
  expected.resize(num_bins);
  std::vector<bool> started(num_bins);
  for (int64_t i = 0; i < n; ++i) {
    if (bins[i] == skip) continue;
    expected[bins[i]] = started[bins[i]] ? K::serially(expected[bins[i]], values[i]) : values[i];
    started[bins[i]] = true;
  }
  return same(actual, expected) << " (" << n << " items, " << num_bins << " bins)";
}

template <class K>
class AccumulatorOf : public testing::Test {};
using Kinds = testing::Types<Kind<int, Op::Sum>, Kind<int64_t, Op::Sum>, Kind<float, Op::Sum>,
                             Kind<double, Op::Min>, Kind<float, Op::Max>,
                             Kind<std::int16_t, Op::Min>, Kind<std::uint64_t, Op::Max>,
                             Kind<std::uint8_t, BitwiseXor>, Kind<TwelveBytes, Bounds>>;
TYPED_TEST_SUITE(AccumulatorOf, Kinds, );

TYPED_TEST(AccumulatorOf, MatchesASerialLoopInDivergentCode) {
  for (int64_t const num_bins : {1, 2, 33, 1000, 100000}) {
    for (int64_t const n : sample({int64_t{1}, int64_t{33}, sized(50001, 2001)}, 2)) {
      ASSERT_TRUE(matches_serial_loop<TypeParam>(n, num_bins, n + num_bins));
    }
  }
}

// The sum of `first`, so many ones and `last`, each from a kernel of its own.
template <class T>
T sum_of_ones(float first, int64_t ones, float last = 0) {
  Accumulator<T> const sum(Exec(), "subject");
  combine<T>(sum, 1, {static_cast<T>(first)});
  combine<T>(sum, ones, {static_cast<T>(1.0F)});
  combine<T>(sum, 1, {static_cast<T>(last)});
  return sum.value(Exec());
}

TEST(Accumulator, NoSumStallsInANarrowType) {
  EXPECT_EQ(sum_of_ones<Kokkos::complex<float>>(0x1p24F, 1000).real(), 0x1p24F + 1000);
  // A warp adds up its ones first, so on a GPU only an odd number of them shows a narrow sum.
  EXPECT_EQ(sum_of_ones<Kokkos::complex<float>>(0x1p24F, 31, -0x1p24F).real(), 31);
  EXPECT_EQ(static_cast<float>(sum_of_ones<Kokkos::Experimental::half_t>(32768, 31, -32768)), 31);
#ifdef BELLOWS_TEST_BHALF
  EXPECT_EQ(static_cast<float>(sum_of_ones<Kokkos::Experimental::bhalf_t>(32768, 31, -32768)), 31);
#endif
#ifdef BELLOWS_TEST_FLOAT16
  EXPECT_EQ(static_cast<float>(sum_of_ones<_Float16>(0, 10000)), 10000);
#endif
}

TEST(Accumulator, TheMinimumOfNoHalvesIsInfinite) {
#ifdef BELLOWS_TEST_FLOAT16
  using Half = _Float16;
#else
  using Half = Kokkos::Experimental::half_t;
#endif
  EXPECT_EQ(static_cast<float>(Accumulator<Half, Op::Min>(Exec(), "subject").value(Exec())),
            std::numeric_limits<float>::infinity());
}

TEST(Accumulator, StartsAtTheIdentity) {
  Exec const exec;
  double const infinity = std::numeric_limits<double>::infinity();
  EXPECT_TRUE(holds(Accumulator<int>(exec, "subject", 3).values(exec), {0, 0, 0}));
  EXPECT_EQ((Accumulator<std::int16_t, Op::Min>(exec, "subject").value(exec)), 32767);
  EXPECT_EQ((Accumulator<TwelveBytes, Bounds>(exec, "subject").value(exec)), Bounds::identity());
  Accumulator<double, Op::Min> const least(exec, "subject");
  combine(least, 1, {infinity});
  EXPECT_EQ(least.value(exec), infinity);
  Accumulator<float, Op::Max> const greatest(exec, "subject");
  combine(greatest, 2, {-3.0F, -2.0F});
  EXPECT_EQ(greatest.value(exec), -2.0F);
}

TEST(Accumulator, AnyKeepsOneOfTheValues) {
  Accumulator<int, Op::Any> const any(Exec(), "subject", 2);
  combine(any, 3, {7, 8, 9}, {0, 0, 1});
  auto const kept = to_host(any.values(Exec()));
  EXPECT_TRUE(kept.at(0) == 7 || kept.at(0) == 8) << kept.at(0);
  EXPECT_EQ(kept.at(1), 9);
}

TEST(Accumulator, SumsFloatsPastTheirOwnPrecision) {
  Accumulator<float> const total(Exec(), "subject");
  int64_t const n = sized(int64_t{1} << 26, 1000);
  combine(total, n, {0.5F});
  EXPECT_EQ(total.value(Exec()), static_cast<float>(n) / 2);
  // In float arithmetic these would each vanish beside the first.
  Accumulator<float> const lopsided(Exec(), "subject");
  combine(lopsided, 1, {16777216.0F});
  for (int k = 0; k < 4; ++k) combine(lopsided, 1, {0.5F});
  EXPECT_EQ(lopsided.value(Exec()), 16777218.0F);
}

TEST(Accumulator, KeepsAddingAcrossKernelsUntilCleared) {
  Exec const exec;
  Accumulator<int> total(exec, "subject");
  Accumulator<int> const copy = total;
  EXPECT_EQ(total.num_bins(), 1);
  combine(total, 1000, {2});
  EXPECT_EQ(total.value(exec), 2000);
  combine(copy, 1000, {3});
  EXPECT_EQ(total.value(exec), 5000);
  total.clear(exec);
  combine(copy, 10, {1});
  EXPECT_EQ(copy.value(exec), 10);
}

void count_lanes(Accumulator<int>::ref_type const& lanes, int league, int per_team) {
  Kokkos::parallel_for(
      own_label, Teams(league, Kokkos::AUTO, 4), KOKKOS_LAMBDA(Member const& team) {
        Kokkos::parallel_for(Kokkos::TeamVectorRange(team, per_team),
                             [&](int k) { lanes.combine(k % 2, 1); });
      });
}

void count_cells(Accumulator<int>::ref_type const& cells, int64_t rows, int64_t columns) {
  Kokkos::parallel_for(
      own_label, Box<2>({0, 0}, {rows, columns}),
      KOKKOS_LAMBDA(int64_t i, int64_t /*j*/) { cells.combine(i % 2, 1); });
}

TEST(Accumulator, WorksInTeamAndMDRangeKernels) {
  Accumulator<int> const counts(Exec(), "subject", 2);
  count_lanes(counts.ref(), 50, 301);
  EXPECT_TRUE(holds(counts.values(Exec()), {50 * 151, 50 * 150}));
  count_cells(counts.ref(), 21, 100);
  EXPECT_TRUE(holds(counts.values(Exec()), {50 * 151 + 1100, 50 * 150 + 1000}));
}

TEST(Accumulator, WritesToADeviceViewWithoutAllocatingOrWaiting) {
  Exec const exec;
  Accumulator<int> total(exec, "subject");
  Accumulator<int> const bins(exec, "subject", 2);
  combine(total, 7, {6});
  combine(bins, 3, {5}, {1, 0, 1});
  auto const scalar = uninitialised<int>();
  auto const pair = uninitialised<int*>(2);
  total.value(exec, scalar);
  bins.value(exec, pair);
  EXPECT_TRUE(holds(scalar, {42}));
  EXPECT_TRUE(holds(pair, {5, 10}));
  auto const step = [&] {
    total.clear(exec);
    total.value(exec, scalar);
    bins.value(exec, pair);
  };
  EXPECT_TRUE(allocates_nothing_once_warm(step));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, step));
}

TEST(Accumulator, StaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(stays_on_its_instance("subject", [](Exec const& exec) {
    Accumulator<int> total(exec, "subject");
    total.clear(exec);
    combine(total, 100, {1}, {}, exec);
    EXPECT_EQ(total.value(exec), 100);
    EXPECT_TRUE(holds(total.values(exec), {100}, exec));
  }));
}

TEST(Accumulator, TakesUpdatesFromTwoInstancesAtOnce) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Accumulator<int64_t> const total(Exec(), "subject");
  Accumulator<int64_t> const rounds(Exec(), "subject");
  Exec().fence();
  int64_t const n = sized(100000, 2000);
  contend([&](Exec const& exec, int64_t /*seed*/) {
    combine(total, n, {1}, {}, exec);
    combine(rounds, 1, {1}, {}, exec);
    exec.fence();
  });
  EXPECT_GE(rounds.value(Exec()), 2 * options().rounds());
  EXPECT_EQ(total.value(Exec()), rounds.value(Exec()) * n);
}

// On a CPU, most of these threads find their shard taken, and meet in the common one.
TEST(Accumulator, TakesUpdatesFromMoreThreadsThanItHasShards) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  constexpr int num_threads = 20;
  constexpr int kernels = 20;
  int64_t const n = sized(100000, 500);
  Accumulator<int64_t> const total(Exec(), "subject");
  Exec().fence();
  auto const add = [ref = total.ref(), ones = filled<int64_t>(1, 1), n](Exec const& exec) {
    for (int k = 0; k < kernels; ++k) {
      Kokkos::parallel_for(own_label, Range(exec, 0, n),
                           Combine<Accumulator<int64_t>::ref_type, int64_t>{ref, ones, {}});
    }
    exec.fence();
  };
  auto const instances = tabulate(num_threads, [](int64_t) { return new_instance(); });
  run_side_by_side(num_threads, [&](int k) { add(instances[k]); });
  EXPECT_EQ(total.value(Exec()), n * num_threads * kernels);
}

TEST(Accumulator, WideValuesLoseNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    EXPECT_TRUE((matches_serial_loop<Kind<TwelveBytes, Bounds>>(2000, 1 + seed % 3, seed, exec)));
  });
}

TEST(Accumulator, AnIntegerSumThrowsOnlyIfTheTotalDoesNotFit) {
  Accumulator<int> const total(Exec(), "subject");
  combine(total, 3, {1 << 30});
  EXPECT_TRUE(
      throws_error([&] { static_cast<void>(total.value(Exec())); }, {"subject", "3221225472"}));
  combine(total, 5, {-(1 << 30)});
  EXPECT_EQ(total.value(Exec()), std::numeric_limits<int>::min());
  combine(total, 1, {-1});
  EXPECT_TRUE(throws_error([&] { static_cast<void>(total.value(Exec())); }, {"subject"}));
}

TEST(Accumulator, ASumOf64BitsThrowsOnlyIfTheTotalDoesNotFit) {
  using Limits = std::numeric_limits<int64_t>;
  Accumulator<int64_t> const total(Exec(), "subject");
  auto const read = [&] { static_cast<void>(total.value(Exec())); };
  combine(total, 2, {Limits::max(), 1});
  EXPECT_TRUE(throws_error(read, {"subject", "above"}));
  combine(total, 1, {-1});
  EXPECT_EQ(total.value(Exec()), Limits::max());
  total.clear(Exec());
  // These wrap to zero, some of them in steps that a warp sums without carries.
  for (int const shift : {57, 63}) {
    combine(total, int64_t{1} << (64 - shift), {Limits::min() >> (63 - shift)});
    EXPECT_TRUE(throws_error(read, {"subject", "below"}));
    total.clear(Exec());
    EXPECT_EQ(total.value(Exec()), 0);
  }
}

TEST(Accumulator, SumsThatLeaveTheRangeAndComeBackAreRight) {
  for (int64_t const num_bins : {1, 7, 300, 200000}) {
    int64_t const n = sized(30000, 3000);
    auto const values = awkward_integers(n, num_bins);
    auto const bins = random_ints(n, std::min<int64_t>(num_bins, 300), num_bins);
    Accumulator<int64_t> const totals(Exec(), "subject", num_bins);
    combine(totals, n, values, bins);
    // Each value and its complement add up to -1.
    combine(totals, n, tabulate(n, [&](int64_t i) { return ~values[i]; }), bins);
    std::vector<int64_t> expected(num_bins);
    for (int const bin : bins) --expected[bin];
    EXPECT_TRUE(holds(totals.values(Exec()), expected)) << num_bins;
  }
}

TEST(Accumulator, UnsignedSumsWrap) {
  Accumulator<std::uint8_t> const total(Exec(), "subject");
  combine(total, 3, {200});
  EXPECT_EQ(total.value(Exec()), 600 % 256);
  EXPECT_TRUE(holds(total.values(Exec()), {600 % 256}));
}

// Each sequence goes to a bin of its own, and the last bin gets nothing.
template <class T, class Operation>
void check_extremes(T Extreme<T>::*result, T empty) {
  auto const cases = extremes<T>();
  std::vector<T> values;
  std::vector<int> bins;
  for (int bin = 0; bin < length(cases); ++bin) {
    values.insert(values.end(), cases[bin].values.begin(), cases[bin].values.end());
    bins.resize(values.size(), bin);
  }
  Accumulator<T, Operation> const accumulator(Exec(), "subject", length(cases) + 1);
  combine(accumulator, length(values), values, bins);
  auto const actual = to_host(accumulator.values(Exec()));
  for (int bin = 0; bin < length(cases); ++bin) {
    ASSERT_TRUE(identical(actual[bin], cases[bin].*result))
        << " for " << testing::PrintToString(cases[bin].values);
  }
  EXPECT_EQ(actual.back(), empty);
}

TEST(Accumulator, MinAndMaxSkipNaNsAndOrderZeros) {
  check_extremes<double, Op::Min>(&Extreme<double>::min, std::numeric_limits<double>::infinity());
  check_extremes<float, Op::Max>(&Extreme<float>::max, -std::numeric_limits<float>::infinity());
#ifdef BELLOWS_TEST_LONG_DOUBLE
  using Long = long double;
  check_extremes<Long, Op::Min>(&Extreme<Long>::min, std::numeric_limits<Long>::infinity());
#endif
}

TEST(Accumulator, AnEmptySumIsPositiveZero) {
  EXPECT_TRUE(identical(Accumulator<float>(Exec(), "subject").value(Exec()), 0.0F));
}

// On a GPU, lanes look for peers among many bins only if neighbours share one.
TEST(Accumulator, ManyBinsTakeSortedAndSkewedInput) {
  constexpr int num_bins = 20000;
  int64_t const n = sized(200000, 5000);
  auto const bins = tabulate(n, [&](int64_t i) {
    if (i < n / 2) return static_cast<int>(i / 11);
    return scramble_below(i, 4) == 0 ? 5 : static_cast<int>(scramble_below(-i, num_bins));
  });
  Accumulator<int> const counts(Exec(), "subject", num_bins);
  combine(counts, n, {1}, bins);
  std::vector<int> expected(num_bins);
  for (int const bin : bins) ++expected[bin];
  EXPECT_TRUE(holds(counts.values(Exec()), expected));
}

TEST(Accumulator, ARefKeepsTheMemoryAlive) {
  Accumulator<int>::ref_type ref;
  auto const seen = observe([&] { ref = Accumulator<int>(Exec(), "subject", 1000).ref(); });
  EXPECT_GE(seen.live_bytes, 8000);
  EXPECT_EQ(ref.num_bins(), 1000);
}

TEST(Accumulator, AThreadThatEndsLeavesItsShardToTheNext) {
  namespace Impl = Bellows::Impl;
  if (options().one_thread) GTEST_SKIP() << "it starts threads";
  std::vector<std::uint64_t> owners(Impl::max_host_shards);
  auto const ask = [&] { return Impl::own_shard(owners.data(), Impl::max_host_shards); };
  std::uint32_t const mine = ask();
  std::vector<std::uint32_t> theirs(20);
  for (auto& shard : theirs) std::thread([&] { shard = ask(); }).join();
  EXPECT_NE(mine, 0U);
  EXPECT_NE(theirs.front(), 0U);
  EXPECT_NE(theirs.front(), mine);
  EXPECT_TRUE(same(theirs, std::vector(theirs.size(), theirs.front())));
}

#ifdef KOKKOS_HAS_SHARED_SPACE
using SharedTotal = Bellows::Accumulator<int, Op::Sum, SharedSpace>;

struct CountItems {
  SharedTotal::ref_type total;

  KOKKOS_FUNCTION void operator()(int64_t /*item*/) const { total.combine(1); }
};

TEST(Accumulator, TakesUpdatesFromTheHostAndTheDeviceAtOnce) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  int64_t const n = sized(1 << 22, 2000);
  for (auto const& total : {SharedTotal(Exec(), "subject"), SharedTotal(Host(), "subject")}) {
    Kokkos::fence();
    CountItems const count{total.ref()};
    for (int round = 0; round < 4; ++round) {
      Kokkos::parallel_for(own_label, Range(0, n), count);
      Kokkos::parallel_for(own_label, Kokkos::RangePolicy<Host>(0, n), count);
    }
    Kokkos::fence();
    EXPECT_EQ(total.value(Exec()), 8 * n);
    EXPECT_EQ(total.value(Host()), 8 * n);
  }
}
#endif

TEST(Accumulator, RejectsWrongSizes) {
  Exec const exec;
  Accumulator<int> const bins(exec, "subject", 42);
  EXPECT_TRUE(throws_error([&] { Accumulator<int>(exec, "subject", -7); }, {"subject", "-7"}));
  EXPECT_TRUE(throws_error([&] { static_cast<void>(bins.value(exec)); }, {"subject", "42"}));
  EXPECT_TRUE(throws_error([&] { bins.value(exec, filled(41, 0)); }, {"subject", "41", "42"}));
  EXPECT_TRUE(holds(Accumulator<int>(exec, "subject", 0).values(exec), {}));
}

TEST(Accumulator, EmptyHandlesThrow) {
  std::array<Accumulator<int>, 2> handles{Accumulator<int>(), Accumulator<int>(Exec(), "subject")};
  Accumulator<int> const taker = std::move(handles[1]);
  EXPECT_EQ(taker.value(Exec()), 0);
  for (auto& empty : handles) {
    EXPECT_TRUE(throws_error([&] { static_cast<void>(empty.ref()); }));
    EXPECT_TRUE(throws_error([&] { static_cast<void>(empty.value(Exec())); }));
    EXPECT_TRUE(throws_error([&] { empty.clear(Exec()); }));
  }
}

TEST(Accumulator, SurvivesAllocationFailure) {
  for_each_allocation_failure([](Attempt const& attempt) {
    Accumulator<int> const total(Exec(), "subject");
    combine(total, 100, {1});
    attempt([&] {
      Accumulator<int>(Exec(), "subject", 50).values(Exec());
      EXPECT_EQ(total.value(Exec()), 100);
    });
    EXPECT_EQ(total.value(Exec()), 100);
  });
}

TEST(AccumulatorDeathTest, ABinOutOfRange) {
  for (int const bin : {-1, 42}) {
    expect_abort([&] { combine(Accumulator<int>(Exec(), "subject", 42), 1, {1}, {bin}); },
                 "bin.*42");
  }
}

TEST(AccumulatorDeathTest, ASumThatDoesNotFitTheDeviceView) {
  expect_abort(
      [] {
        Accumulator<int> const total(Exec(), "subject");
        combine(total, 3, {1 << 30});
        total.value(Exec(), uninitialised<int>());
      },
      "3221225472");
}

TEST(AccumulatorDeathTest, ASumOf64BitsThatDoesNotFitTheDeviceView) {
  expect_abort(
      [] {
        Accumulator<int64_t> const total(Exec(), "subject");
        combine(total, 4, {int64_t{1} << 62});
        total.values(Exec());
      },
      "does not fit");
}

TEST(AccumulatorDeathTest, NoBinWhereThereAreSeveral) {
  expect_abort([] { combine(Accumulator<int>(Exec(), "subject", 42), 1, {1}); }, "needs one bin");
}

}  // namespace
}  // namespace BellowsTest::AccumulatorTests
