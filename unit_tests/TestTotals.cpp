// Accumulators and Kokkos reducers as outputs of parallel_emit.
#include <Bellows_Accumulator.hpp>
#include <Bellows_AppendVector.hpp>

#include <limits>

#include "Extremes.hpp"
#include "Observe.hpp"

namespace BellowsTest {
// In an unnamed one, nvcc would warn of the members that only some backends call.
namespace TotalsTests {

namespace Op = Bellows::Op;
using Bellows::into;
using Numbers = std::vector<int64_t>;
template <class T, class Operation = Op::Sum>
using Accumulator = Bellows::Accumulator<T, Operation, Space>;

// A team has this many items, which its threads share.
constexpr int team_items = 50;

Teams teams_over(Exec const& exec, int64_t n, int lanes = 1) {
  return {exec, static_cast<int>((n + team_items - 1) / team_items), Kokkos::AUTO, lanes};
}

template <class F>
KOKKOS_FUNCTION void for_each_item(Member const& team, int64_t n, F const& f) {
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, int{team_items}), [&](int k) {
    int64_t const i = int64_t{team.league_rank()} * team_items + k;
    if (i < n) f(i);
  });
}

// ---- Accumulators

// An operation on a value wider than any atomic, whose identity is not all zeros.
struct LeastWords {
  KOKKOS_FUNCTION TwelveBytes operator()(TwelveBytes const& a, TwelveBytes const& b) const {
    return b < a ? b : a;
  }
  static KOKKOS_FUNCTION TwelveBytes identity() { return TwelveBytes(1 << 30); }
};

struct Update {
  int64_t bin;  // `no_bin` takes the form without one
  int64_t wide;
  int narrow;
  double real;
};
constexpr int64_t no_bin = -100;

// Item i has i % 3 updates, so that lanes diverge.
struct Tallies {
  View<Update const*> updates;

  KOKKOS_FUNCTION int64_t items() const { return updates.extent_int(0) + 2; }

  template <class... Emitters>
  KOKKOS_FUNCTION void operator()(int64_t i, Emitters const&... emitters) const {
    int64_t const first = i - (i % 3 > 0 ? 1 : 0);
    for (int64_t k = first; k < first + i % 3 && k < updates.extent_int(0); ++k) {
      put(updates(k), emitters...);
    }
  }

  template <class... Emitters>
  KOKKOS_FUNCTION void operator()(Member const& team, Emitters const&... emitters) const {
    for_each_item(team, items(), [&](int64_t i) { (*this)(i, emitters...); });
  }

  KOKKOS_FUNCTION static void put(Update const& update,
                                  Accumulator<int64_t>::emitter_type const& wide,
                                  Accumulator<int>::emitter_type const& narrow,
                                  Accumulator<double, Op::Max>::emitter_type const& greatest,
                                  Accumulator<TwelveBytes, LeastWords>::emitter_type const& least) {
    auto const one = [&](auto const& emit, auto const& value) {
      if (update.bin == no_bin) return emit(value);
      emit(update.bin, value);
    };
    one(wide, update.wide);
    one(narrow, update.narrow);
    one(greatest, update.real);
    one(least, TwelveBytes(update.narrow));
  }
};

struct Accumulators {
  explicit Accumulators(int64_t bins, Exec const& on = {})
      : exec(on),
        wide(on, "wide", bins),
        narrow(on, "narrow", bins),
        greatest(on, "greatest", bins),
        least(on, "least", bins) {}

  void add(std::vector<Update> const& updates, bool in_teams) const {
    launch({to_device(updates, exec)}, in_teams);
  }

  void launch(Tallies const& f, bool in_teams) const {
    auto const emit = [&](auto const& policy) {
      Bellows::parallel_emit("tallies", policy, into(wide), into(narrow), into(greatest),
                             into(least), f);
    };
    if (in_teams) return emit(teams_over(exec, f.items()));
    emit(Range(exec, 0, f.items()));
  }

  Exec exec;
  Accumulator<int64_t> wide;
  Accumulator<int> narrow;
  Accumulator<double, Op::Max> greatest;
  Accumulator<TwelveBytes, LeastWords> least;
};

// Adds the same seeded updates twice. With one bin, both forms of emit take turns.
void expect_bins(int64_t bins, int64_t n, bool in_teams, int64_t seed, Exec const& exec = {}) {
  SCOPED_TRACE(std::to_string(n) + " updates of " + std::to_string(bins) + " bins" +
               (in_teams ? " in teams" : ""));
  Accumulators const all(bins, exec);
  Numbers wide(bins);
  std::vector<int> narrow(bins);
  auto greatest = to_host(all.greatest.values(exec), exec);
  std::vector<TwelveBytes> least(bins, LeastWords::identity());
  auto const updates = tabulate(n, [&](int64_t i) {
    int64_t const bin = scramble_below(seed * n + i, bins);
    int const draw = static_cast<int>(scramble_below(~(seed * n + i), 2001)) - 1000;
    Update const update{bins == 1 && draw % 2 == 0 ? no_bin : bin, draw * int64_t{10000000019},
                        draw, draw / 8.0};
    wide[bin] += 2 * update.wide;
    narrow[bin] += 2 * draw;
    greatest[bin] = std::max(greatest[bin], update.real);
    least[bin] = std::min(least[bin], TwelveBytes(draw));
    return update;
  });
  all.add(updates, in_teams);
  all.add(updates, in_teams);
  EXPECT_TRUE(holds(all.wide.values(exec), wide, exec));
  EXPECT_TRUE(holds(all.narrow.values(exec), narrow, exec));
  EXPECT_TRUE(holds(all.greatest.values(exec), greatest, exec));
  EXPECT_TRUE(holds(all.least.values(exec), least, exec));
}

// The stage has a copy of the bins for each lane, then fewer, then one, and then none.
TEST(TotalsInAccumulators, TakeOneFewAndManyBins) {
  for (bool const in_teams : {false, true}) {
    for (int64_t const bins : {1, 2, 7, 100, 600, 20000}) {
      for (int64_t const n : sample({int64_t{0}, int64_t{5}, sized(100000, 2000)}, 2)) {
        expect_bins(bins, n, in_teams, bins);
      }
    }
  }
}

TEST(TotalsInAccumulators, LoseNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    expect_bins(1 + scramble_below(seed, int64_t{1} << seed % 11), sized(10000, 1000),
                seed % 3 == 0, seed, exec);
  });
}

// Calls test(bin, in_teams) for one bin in registers, on the stage, and where it is.
template <class Test>
void for_each_place(Test const& test) {
  test(no_bin, false);
  test(0, false);
  test(0, true);
}

TEST(TotalsInAccumulators, ASignedSumThrowsOnlyIfItEndsOutsideItsType) {
  constexpr int64_t top = std::numeric_limits<int64_t>::max();
  for_each_place([&](int64_t bin, bool in_teams) {
    Accumulators const all(1);
    all.add(std::vector<Update>(1024, {bin, top / 2 + 1, 1 << 30, 0}), in_teams);
    EXPECT_TRUE(throws_error([&] { all.wide.value(Exec()); }, {"wide"}));
    EXPECT_TRUE(throws_error([&] { all.narrow.value(Exec()); }, {"narrow"}));
    all.add(std::vector<Update>(1023, {bin, -(top / 2 + 1), -(1 << 30), 0}), in_teams);
    EXPECT_EQ(all.wide.value(Exec()), top / 2 + 1);
    EXPECT_EQ(all.narrow.value(Exec()), 1 << 30);
  });
}

TEST(TotalsInAccumulators, MaxSkipsNaNsAndOrdersZeros) {
  double const nan = std::numeric_limits<double>::quiet_NaN();
  for_each_place([&](int64_t bin, bool in_teams) {
    Accumulators const all(1);
    for (double const value : {nan, -std::numeric_limits<double>::infinity(), -0.0, 0.0}) {
      all.add({{bin, 0, 0, nan}, {bin, 0, 0, value}, {bin, 0, 0, nan}}, in_teams);
      EXPECT_TRUE(identical(all.greatest.value(Exec()), value));
    }
  });
}

TEST(TotalsInAccumulators, TakeOneLaunchAndNoWaitOrAllocation) {
  ScopedOverrides const overrides;
  overrides->on_chip_bytes.reset();  // A spill takes a launch of its own.
  Accumulators const all(3);
  Tallies const tallies{to_device(std::vector<Update>(500, {1, 1, 1, 1}))};
  for (bool const in_teams : {false, true}) {
    auto const step = [&] { all.launch(tallies, in_teams); };
    EXPECT_TRUE(allocates_nothing_once_warm(step));
    if (has_instances) {
      EXPECT_TRUE(waits(0, step));
    }
    // The user's teams may have any shape, so one warp of the library's own ends their round.
    EXPECT_LE(observe(step).kernels.size(), in_teams ? 2U : 1U);
  }
}

TEST(TotalsDeathTest, ABinOutOfRange) {
  expect_abort([] { Accumulators(3).add({{3, 1, 1, 1}}, false); }, "no such bin");
}

TEST(TotalsDeathTest, NoBinWhereThereAreSeveral) {
  expect_abort([] { Accumulators(3).add({{no_bin, 1, 1, 1}}, false); }, "needs one bin");
}

// ---- Reducers

using Vector = Bellows::AppendVector<int64_t, Space>;
using MinLoc = Kokkos::MinLoc<int64_t, int64_t, Kokkos::HostSpace>;

// A user's reducer with a state, a wide value, and an identity that is not all zeros: the products
// of three numbers, each modulo `modulus`.
struct Products {
  using reducer = Products;
  using value_type = Words<int64_t, 3>;
  using result_view_type = View<value_type>;

  result_view_type result;
  int64_t modulus;

  KOKKOS_FUNCTION void init(value_type& value) const { value.word = {{1, 1, 1}}; }
  KOKKOS_FUNCTION void join(value_type& value, value_type const& other) const {
    for (int k = 0; k < 3; ++k) value.word[k] = value.word[k] * other.word[k] % modulus;
  }
  KOKKOS_FUNCTION value_type& reference() const { return result(); }
  KOKKOS_FUNCTION result_view_type view() const { return result; }
  KOKKOS_FUNCTION bool references_scalar() const { return false; }
};

// Its result is a View in the kernels' memory, but it does not say so by `references_scalar`.
struct SilentSum {
  using reducer = SilentSum;
  using value_type = int64_t;
  using result_view_type = View<value_type>;

  result_view_type result;

  KOKKOS_FUNCTION static void init(value_type& value) { value = 0; }
  KOKKOS_FUNCTION static void join(value_type& value, value_type const& other) { value += other; }
  KOKKOS_FUNCTION value_type& reference() const { return result(); }
  KOKKOS_FUNCTION result_view_type view() const { return result; }
};

struct AddItem {
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& sum) const { sum += i; }
};

TEST(Totals, AReducerThatDoesNotSayWhereItsResultIsGetsAWait) {
  SilentSum const sum{uninitialised<int64_t>()};
  auto const add = [&] { Bellows::parallel_emit("sum", Range(0, 100), into(sum), AddItem{}); };
  add();
  EXPECT_TRUE(holds(sum.result, {4950}));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(1, add));
}

// Reduces the values in four ways, and lists `counts` numbers for each.
struct Reduces {
  View<int64_t const*> values;
  View<int const*> counts;
  View<int*> runs;
  Products products;

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& greatest,
                                  Products::value_type& product) const {
    if (values(i) > greatest) greatest = values(i);
    products.join(product, Products::value_type(values(i)));
  }

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& greatest, Products::value_type& product,
                                  double& sum, MinLoc::value_type& least,
                                  Vector::emitter_type& emit) const {
    (*this)(i, greatest, product);
    sum += static_cast<double>(values(i));
    if (values(i) < least.val) {
      least.val = values(i);
      least.loc = i;
    }
    Kokkos::atomic_add(&runs(i), 1);
    for (int k = 0; k < counts(i); ++k) emit(i);
  }

  template <class... Arguments>
  KOKKOS_FUNCTION void operator()(Member const& team, Arguments&... arguments) const {
    for_each_item(team, values.extent_int(0), [&](int64_t i) { (*this)(i, arguments...); });
  }
};

// The results are stale before each call, which has to overwrite them.
class Reducers {
 public:
  Reducers(std::vector<int> counts, int64_t seed, Exec const& exec = {})
      : exec_(exec), counts_(std::move(counts)) {
    // They all differ, so one position is the least's.
    values_ = tabulate(length(counts_), [](int64_t i) { return i + 2; });
    std::shuffle(values_.begin(), values_.end(), std::mt19937_64(seed));
    f_ = {to_device(values_, exec),
          to_device(counts_, exec),
          filled(length(counts_), 0, exec),
          {uninitialised<Products::value_type>(), 1000000007}};
  }

  // Those with results on the device, which have no need to wait.
  void run_on_the_device() const {
    spoil();
    Bellows::parallel_emit("reduces", Range(exec_, 0, length(values_)),
                           into(Kokkos::Max<int64_t, Space>(greatest_)), into(f_.products), f_);
  }

  void expect_on_the_device() const {
    int64_t greatest = std::numeric_limits<int64_t>::min();
    Products::value_type product{};
    f_.products.init(product);
    for (int64_t const value : values_) {
      greatest = std::max(greatest, value);
      f_.products.join(product, Products::value_type(value));
    }
    EXPECT_TRUE(holds(greatest_, {greatest}, exec_));
    EXPECT_TRUE(holds(f_.products.result, {product}, exec_));
  }

  // All of them, beside a vector that grows from zero.
  void expect_all(bool in_teams) const {
    int64_t const n = length(values_);
    SCOPED_TRACE(std::to_string(n) + (in_teams ? " items in teams" : " items"));
    spoil();
    double sum = -1;
    MinLoc::value_type least{};
    Vector const vector(exec_, "subject");
    auto const emit = [&](auto const& policy) {
      Bellows::parallel_emit("reduces", policy, into(Kokkos::Max<int64_t, Space>(greatest_)),
                             into(f_.products), into(Kokkos::Sum<double, Kokkos::HostSpace>(sum)),
                             into(MinLoc(least)), into(vector, Bellows::repeatable), f_);
    };
    in_teams ? emit(teams_over(exec_, n)) : emit(Range(exec_, 0, n));

    int64_t const total = n * (n + 3) / 2;
    EXPECT_EQ(sum, static_cast<double>(total));
    EXPECT_EQ(least.val, n == 0 ? std::numeric_limits<int64_t>::max() : 2);
    if (n > 0) {
      EXPECT_EQ(values_.at(least.loc), 2);
    }
    expect_on_the_device();
    Numbers listed;
    for (int64_t i = 0; i < n; ++i) listed.insert(listed.end(), counts_[i], i);
    EXPECT_TRUE(same(in_order(to_host(vector.view(exec_), exec_)), listed));
  }

  int most_runs() const { return in_order(to_host(f_.runs, exec_)).back(); }

 private:
  void spoil() const {
    assign(greatest_, {int64_t{1} << 50}, exec_);
    assign(f_.products.result, {Products::value_type(5)}, exec_);
  }

  Exec exec_;
  std::vector<int> counts_;
  Numbers values_;
  Reduces f_{};
  View<int64_t> greatest_ = uninitialised<int64_t>();
};

TEST(TotalsInReducers, AreJoinedAcrossRoundsAndOverwriteTheirResults) {
  for_each_tuning([] {
    for (int64_t const n : {int64_t{0}, int64_t{1}, int64_t{33}, sized(50000, 2000)}) {
      for (bool const in_teams : sample({false, true}, 2)) {
        Reducers(random_ints(n, 6, n), n).expect_all(in_teams);
      }
    }
  });
}

TEST(TotalsInReducers, CountAnItemOnceThoughItRunsTwice) {
  TinyFixedOverflow const overflow;
  for (bool const in_teams : {false, true}) {
    Reducers const all(tabulate(700, [](int64_t i) { return i % 233 == 0 ? 12000 : 0; }), 0);
    all.expect_all(in_teams);
    EXPECT_EQ(all.most_runs(), 2);
  }
}

TEST(TotalsInReducers, WithViewsForResultsNeitherWaitNorAllocate) {
  for (int64_t const n : {int64_t{0}, int64_t{1}, sized(300000, 3000)}) {
    Reducers const all(std::vector<int>(n), n);
    auto const step = [&] { all.run_on_the_device(); };
    EXPECT_TRUE(allocates_nothing_once_warm(step));
    if (has_instances) {
      EXPECT_TRUE(waits(0, step));
    }
    all.expect_on_the_device();
  }
}

struct SumsAndLists {
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& sum, Vector::emitter_type& emit) const {
    sum += i + 1;
    emit(i);
  }
};

// The call waits for its vector, so another instance may read the result at once. If the last round
// overflowed, the result takes a further kernel.
TEST(TotalsInReducers, AViewHasItsResultWhenACallThatGrewReturns) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  ScopedOverrides const overrides;
  overrides->teams = 1;
  overrides->stage_values = 8;
  Exec const other = new_instance();
  for (int64_t n = 1; n < 3000; n += n / 2 + 1) {
    auto const sum = uninitialised<int64_t>();
    assign(sum, {-1});
    Vector const vector(Exec(), "subject");
    Observed const observed = observe([&] {
      Bellows::parallel_emit("sum", Range(0, n), into(Kokkos::Sum<int64_t, Space>(sum)),
                             into(vector, Bellows::at_most(1)), SumsAndLists{});
    });
    EXPECT_TRUE(holds(sum, {n * (n + 1) / 2}, other));
    EXPECT_EQ(std::count(observed.unawaited.begin(), observed.unawaited.end(), "Bellows::result"),
              0)
        << n << " items";
    EXPECT_EQ(vector.size(Exec()), n);
  }
}

struct AddsIndices {
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t& sum) const { sum += i; }

  // As in Kokkos, the vector lanes of a thread all hold its value.
  KOKKOS_FUNCTION void operator()(Member const& team, int64_t& sum) const {
    for_each_item(team, 1000, [&](int64_t i) { sum += i; });
  }
};

TEST(TotalsInReducers, AHostScalarAloneIsReadyAfterOneWait) {
  int64_t sum = -1;
  auto const expect_sum = [&](auto const& policy) {
    auto const step = [&] {
      sum = -1;
      Bellows::parallel_emit("sum", policy, into(Kokkos::Sum<int64_t, Kokkos::HostSpace>(sum)),
                             AddsIndices{});
      EXPECT_EQ(sum, 499500);
    };
    EXPECT_TRUE(allocates_nothing_once_warm(step));
    if (has_instances) {
      EXPECT_TRUE(waits(1, step));
    }
  };
  expect_sum(Range(0, 1000));
  expect_sum(teams_over(Exec(), 1000, 4));
}

TEST(TotalsInReducers, LoseNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    int64_t const n = scramble_below(seed, sized(20000, 2000));
    Reducers const all(random_ints(n, 1 << seed % 4, seed), seed, exec);
    all.expect_all(seed % 3 == 0);
    all.run_on_the_device();
    all.expect_on_the_device();
  });
}

}  // namespace TotalsTests
}  // namespace BellowsTest
