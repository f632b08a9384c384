// Vectors whose new values are what a serial loop gives.
#include <Bellows_AppendVector.hpp>

#include "Observe.hpp"

namespace BellowsTest::InOrderTests {
namespace {

using Vector = Bellows::AppendVector<int64_t, Space>;
using Bellows::at_most;
using Bellows::into;

template <class Container, class Contract>
auto ordered(Container const& vector, Contract const& contract) {
  return into(vector, contract, Bellows::in_order);
}

KOKKOS_FUNCTION int64_t code_of(int64_t item, int64_t place) { return item * 1000000 + place; }

// Item i emits counts(i) codes.
struct EmitCodes {
  View<int*> counts;
  View<int*> runs;

  KOKKOS_FUNCTION int operator()(int64_t i) const { return counts(i); }

  KOKKOS_FUNCTION void operator()(int64_t i, Vector::emitter_type& emit) const {
    Kokkos::atomic_add(&runs(i), 1);
    for (int k = 0; k < counts(i); ++k) emit(code_of(i, k));
  }

  // The second vector gets the first half of an item's codes, and the third its first.
  KOKKOS_FUNCTION void operator()(int64_t i, Vector::emitter_type& all, Vector::emitter_type& half,
                                  Vector::emitter_type& first) const {
    (*this)(i, all);
    for (int k = 0; k < counts(i) / 2; ++k) half(code_of(i, k));
    if (counts(i) > 0) first(code_of(i, 0));
  }
};

EmitCodes emitting(std::vector<int> const& counts, Exec const& exec = {}) {
  return {to_device(counts, exec), filled(length(counts) + 1, 0, exec)};
}

std::vector<int64_t> codes_of(std::vector<int> const& counts, std::vector<int64_t> codes = {}) {
  for (int64_t i = 0; i < length(counts); ++i) {
    for (int k = 0; k < counts[i]; ++k) codes.push_back(code_of(i, k));
  }
  return codes;
}

enum class Contract { tight_bound, loose_bound, own_bounds, repeatable, within_capacity };
constexpr std::array<Contract, 4> growing_contracts{Contract::tight_bound, Contract::loose_bound,
                                                    Contract::own_bounds, Contract::repeatable};

void append(Exec const& exec, Vector const& vector, EmitCodes const& f, Contract contract,
            int largest) {
  Range const range(exec, 0, static_cast<int64_t>(f.counts.size()));
  auto const emit = [&](auto const& terms) {
    Bellows::parallel_emit("subject's codes", range, ordered(vector, terms), f);
  };
  if (contract == Contract::tight_bound) emit(at_most(largest));
  if (contract == Contract::loose_bound) emit(at_most(largest + 20));
  if (contract == Contract::own_bounds) emit(at_most(f));
  if (contract == Contract::repeatable) emit(Bellows::repeatable);
  if (contract == Contract::within_capacity) emit(Bellows::within_capacity);
}

testing::AssertionResult appends_in_order(Vector const& vector, std::vector<int> const& counts,
                                          Contract contract, Exec const& exec = {}) {
  auto const expected = codes_of(counts, to_host(vector.view(exec), exec));
  if (contract == Contract::within_capacity) vector.reserve(exec, length(expected));
  EmitCodes const f = emitting(counts, exec);
  append(exec, vector, f, contract,
         counts.empty() ? 0 : *std::max_element(counts.begin(), counts.end()));
  auto const runs = to_host(f.runs, exec);
  if (*std::max_element(runs.begin(), runs.end()) >
      (contract == Contract::repeatable ? most_runs() : 1)) {
    return testing::AssertionFailure() << "an item ran too often";
  }
  return holds(vector.view(exec), expected, exec)
         << " under contract " << static_cast<int>(contract);
}

// Mostly short items, and some that outgrow any column: first, side by side, and last.
std::vector<int> skewed_counts(int64_t n, int64_t seed) {
  auto counts = random_ints(n, 4, seed);
  for (int64_t const at : {int64_t{0}, int64_t{31}, int64_t{32}, int64_t{33}, n / 2, n - 1}) {
    counts[at] = 1 + static_cast<int>(scramble_below(seed + at, sized(5000, 700)));
  }
  return counts;
}

TEST(InOrder, ShortItemsFromZeroAndBehindEarlierValues) {
  for_each_tuning([] {
    for (Contract const contract : sample(growing_contracts, 2)) {
      Vector const vector(Exec(), "subject");
      EXPECT_TRUE(appends_in_order(vector, random_ints(sized(200000, 1200), 4, 1), contract));
      EXPECT_TRUE(appends_in_order(vector, random_ints(133, 2, 2), contract));
    }
  });
}

TEST(InOrder, LongItemsAmongShortOnes) {
  for_each_tuning([] {
    for (Contract const contract :
         sample({Contract::own_bounds, Contract::repeatable, Contract::within_capacity}, 3)) {
      EXPECT_TRUE(appends_in_order(Vector(Exec(), "subject"), skewed_counts(sized(30000, 600), 3),
                                   contract));
    }
  });
}

// With room for exactly these, the most pieces that so many values can make must fit too.
TEST(InOrder, ItemsOfEveryLengthAroundAColumn) {
  for (int const each : sample({1, 8, 9, 17, 513}, 2)) {
    for (Contract const contract : {Contract::tight_bound, Contract::within_capacity}) {
      auto const counts =
          tabulate(sized(3000, 70), [&](int64_t i) { return i % 32 == 5 ? 0 : each; });
      EXPECT_TRUE(appends_in_order(Vector(Exec(), "subject"), counts, contract));
    }
  }
}

TEST(InOrder, SizesAtEveryBoundary) {
  Vector const vector(Exec(), "subject");
  for (int64_t const n : boundary_sizes()) {
    for (Contract const contract : {Contract::tight_bound, Contract::within_capacity}) {
      vector.clear(Exec());
      EXPECT_TRUE(appends_in_order(vector, random_ints(n, 3, n), contract));
    }
  }
  EXPECT_TRUE(appends_in_order(vector, {0, 0, 0}, Contract::tight_bound));
}

TEST(InOrder, TwoOrderedVectorsGrowBesideAnUnorderedOne) {
  for_each_tuning([] {
    auto const counts = skewed_counts(sized(30000, 600), 4);
    EmitCodes const f = emitting(counts);
    Vector const all(Exec(), "all");
    Vector const half(Exec(), "half");
    Vector const first(Exec(), "first");
    Bellows::parallel_emit("codes", Range(0, length(counts)), ordered(all, Bellows::repeatable),
                           ordered(half, at_most(f)), into(first, at_most(1)), f);
    auto const cut = [&](auto const& to) {
      return codes_of(tabulate(length(counts), [&](int64_t i) { return to(counts[i]); }));
    };
    EXPECT_TRUE(holds(all.view(Exec()), codes_of(counts)));
    EXPECT_TRUE(holds(half.view(Exec()), cut([](int n) { return n / 2; })));
    EXPECT_TRUE(
        same(in_order(to_host(first.view(Exec()))), cut([](int n) { return std::min(n, 1); })));
  });
}

using Wide = Bellows::AppendVector<TwelveBytes, Space>;

// It changes the earlier values too.
struct EmitPoints {
  View<TwelveBytes*> earlier;
  Bellows::ThreadSlot<int64_t*> slot;

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Bellows::Scratch<Exec>& scratch,
                                  Wide::emitter_type& emit) const {
    scratch[slot](0) = i * 100 + j;
    if (j == 2) earlier(i) = TwelveBytes(-i);
    for (int64_t k = 0; k < (i + j) % 3; ++k) emit(TwelveBytes(scratch[slot](0) + k));
  }
};

TEST(InOrder, ABoxHasItsLastIndexFastestAndWritesSurviveTheGrowth) {
  using LeftBox =
      Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2, Kokkos::Iterate::Left, Kokkos::Iterate::Left>>;
  constexpr int rows = 50;
  auto expected = tabulate(rows, [](int64_t i) { return TwelveBytes(-i); });
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 2; j < 40; ++j) {
      for (int64_t k = 0; k < (i + j) % 3; ++k) expected.emplace_back(i * 100 + j + k);
    }
  }
  for (int const bound : {2, 9}) {
    Wide const points(Exec(), "subject");
    points.resize(Exec(), rows, TwelveBytes(7));
    Bellows::ScratchPlan plan;
    EmitPoints const f{points.view(Exec()), plan.per_thread<int64_t*>(1)};
    Bellows::parallel_emit("points", LeftBox({0, 2}, {rows, 40}), plan,
                           ordered(points, at_most(bound)), f);
    EXPECT_TRUE(holds(points.view(Exec()), expected));
  }
}

struct EmitCells {
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, int64_t k,
                                  Vector::emitter_type& emit) const {
    emit(code_of(i, 100 * j + k));
    if (i == 9 && j == 3 && k == 4) emit(0);
  }
};

TEST(InOrder, WithoutItABoxRunsInItsOwnOrderOfIteration) {
  using LeftBox =
      Kokkos::MDRangePolicy<Exec, Kokkos::Rank<3, Kokkos::Iterate::Left, Kokkos::Iterate::Left>>;
  Vector const cells(Exec(), "subject");
  auto const emit = [&](int end) {
    Bellows::parallel_emit("cells", LeftBox({5, 2, 1}, {end, 4, 6}), cells, at_most(1),
                           EmitCells{});
  };
  emit(8);
  auto const first_fastest =
      tabulate(30, [](int64_t n) { return code_of(5 + n % 3, 100 * (2 + n / 3 % 2) + 1 + n / 6); });
  EXPECT_TRUE(same(in_order(to_host(cells.view(Exec()))), in_order(first_fastest)));
  if (Exec().concurrency() == 1) {
    EXPECT_TRUE(holds(cells.view(Exec()), first_fastest));
  }
  EXPECT_TRUE(throws_error([&] { emit(10); }, {"item (9, 3, 4)"}));
}

TEST(InOrder, ABrokenBoundThrowsAndChangesNothing) {
  auto counts = random_ints(3000, 3, 5);
  counts[1234] = 900;
  for (Contract const contract : {Contract::tight_bound, Contract::loose_bound}) {
    Vector const vector(Exec(), "subject", 10000);
    vector.resize(Exec(), 2, 7);
    EXPECT_TRUE(throws_error([&] { append(Exec(), vector, emitting(counts), contract, 2); },
                             {"item 1234", "emitted 900"}));
    EXPECT_TRUE(holds(vector.view(Exec()), {7, 7}));
    EXPECT_TRUE(appends_in_order(vector, {1, 2}, contract));
    EXPECT_TRUE(throws_error(
        [&] { append(Exec(), Vector(Exec(), "subject"), emitting({9000}), contract, 2); },
        {"item 0", "emitted 9000"}));
  }
}

TEST(InOrder, AFailedAllocationChangesNothing) {
  auto const counts = random_ints(600, 3, 6);
  EmitCodes const f = emitting(counts);
  for (Contract const contract : {Contract::tight_bound, Contract::repeatable}) {
    for_each_allocation_failure([&](Attempt const& attempt) {
      Vector const vector(Exec(), "subject");
      vector.resize(Exec(), 2, 7);
      bool const done = attempt([&] { append(Exec(), vector, f, contract, 2); });
      EXPECT_TRUE(holds(vector.view(Exec()), codes_of(done ? counts : std::vector<int>(), {7, 7})));
    });
  }
}

TEST(InOrder, ALoopAllocatesInItsFirstStepOnlyAndWaitsOnce) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  auto const counts = random_ints(700, 4, 7);
  EmitCodes const f = emitting(counts);
  for (Contract const contract : {Contract::tight_bound, Contract::repeatable}) {
    Vector const vector(Exec(), "subject");
    auto const refill = [&] {
      vector.clear(Exec());
      append(Exec(), vector, f, contract, 3);
    };
    Bellows::release_cache();
    EXPECT_TRUE(allocates_nothing_once_warm(refill));
    EXPECT_TRUE(waits(1, refill));
    EXPECT_TRUE(stays_on_its_instance("subject", [&](Exec const& exec) {
      append(exec, Vector(exec, "subject"), f, contract, 3);
    }));
  }
}

TEST(InOrderContention, EveryContractGivesTheSerialOrder) {
  contend([](Exec const& exec, int64_t seed) {
    auto const contract = static_cast<Contract>(seed / 2 % 5);
    int64_t const n = sized(20000, 200);
    auto const counts =
        contract <= Contract::loose_bound ? random_ints(n, 4, seed) : skewed_counts(n, seed);
    EXPECT_TRUE(appends_in_order(Vector(exec, "subject", seed % 7 * 100), counts, contract, exec));
  });
}

}  // namespace
}  // namespace BellowsTest::InOrderTests
