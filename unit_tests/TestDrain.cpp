// Worklists that run until they are empty.
#include <Bellows_AccumulateMap.hpp>
#include <Bellows_Accumulator.hpp>
#include <Bellows_Drain.hpp>

#include <atomic>
#include <map>

#include "Observe.hpp"

namespace BellowsTest::DrainTests {
namespace {

using Bellows::insert_into;
using Bellows::into;
using Bellows::parallel_drain;
using Bellows::worklist;
using Vector = Bellows::AppendVector<int64_t, Space>;
using Push = Vector::emitter_type;
using Map = Bellows::AccumulateMap<int64_t, int64_t, Bellows::Op::Sum, Space>;
using Sums = Bellows::Accumulator<int64_t, Bellows::Op::Sum, Space>;
using Numbers = std::vector<int64_t>;
using Count = Kokkos::Sum<int64_t, Kokkos::HostSpace>;

Vector list_of(Numbers const& values, Exec const& exec = {}) {
  Vector list(exec, "subject");
  list.resize(exec, length(values));
  assign(list.view(exec), values, exec);
  return list;
}

// With no generation for a crew, with only the smallest, and with the usual ones.
void for_each_crew(std::function<void()> const& test) {
  for_each_tuning([&] {
    for (int const values : sample({-1, 0, 40}, 3)) {
      SCOPED_TRACE("crews take " + std::to_string(values));
      ScopedOverrides const overrides;
      // A worklist has no contract, with which it could do with the tunings' few bytes.
      if (overflow_is_fixed()) overrides->overflow_budget = 2 << 20;
      if (values >= 0) overrides->crew_values = values;
      test();
    }
  });
}

// ---- A binary tree

struct Halve {
  KOKKOS_FUNCTION void operator()(int64_t /*generation*/, int64_t n, Push& push,
                                  int64_t& count) const {
    ++count;
    if (n == 0) return;
    push(n - 1);
    push(n - 1);
  }
};

TEST(Drain, RunsUntilNothingIsPushed) {
  for_each_crew([] {
    int64_t const depth = emulated ? 9 : 13;
    Vector const list = list_of({depth});
    int64_t count = -1;
    EXPECT_EQ(parallel_drain("subject", worklist(Exec(), list), into(Count(count)), Halve{}),
              depth + 1);
    EXPECT_EQ(count, (int64_t{2} << depth) - 1);
    EXPECT_EQ(list.size(Exec()), 0);
  });
}

TEST(Drain, GrowsFromOneValueToMillions) {
  int64_t const depth = emulated ? 12 : sized(20, 15);
  int64_t count = -1;
  EXPECT_EQ(
      parallel_drain("subject", worklist(Exec(), list_of({depth})), into(Count(count)), Halve{}),
      depth + 1);
  EXPECT_EQ(count, (int64_t{2} << depth) - 1);
}

TEST(Drain, LeavesWhatHasNotRunInTheVector) {
  for_each_crew([] {
    Vector const list = list_of({20});
    int64_t count = -1;
    int64_t done = 0;
    for (int64_t const most : {0, 3, 1, 4}) {
      EXPECT_EQ(
          parallel_drain("subject", worklist(Exec(), list, most), into(Count(count)), Halve{}),
          most);
      EXPECT_EQ(count, (int64_t{1} << (done + most)) - (int64_t{1} << done));
      done += most;
      EXPECT_TRUE(holds(list.view(Exec()), Numbers(int64_t{1} << done, 20 - done)));
    }
  });
}

TEST(Drain, AnEmptyWorklistLeavesReducersAtTheirIdentity) {
  int64_t least = 5;
  EXPECT_EQ(parallel_drain("subject", worklist(Exec(), list_of({})),
                           into(Kokkos::Min<int64_t, Kokkos::HostSpace>(least)), Halve{}),
            0);
  EXPECT_EQ(least, Bellows::Impl::largest<int64_t>);
}

// ---- Random trees, with segments and every kind of output

struct Tree {
  int64_t seed;
  int64_t depth;
  int64_t hub;  // the length of one segment in 16

  KOKKOS_FUNCTION int64_t operator()(int64_t value) const {
    return scramble_below(value + seed, 16) == 0 ? hub : scramble_below(value, 5);
  }

  // The number that an item is known by, and whether it pushes that.
  KOKKOS_FUNCTION static int64_t child(int64_t value, int64_t j) {
    return scramble_below(value * 1000 + j, int64_t{1} << 40);
  }
  KOKKOS_FUNCTION bool pushes(int64_t generation, int64_t value, int64_t j) const {
    return generation < depth && (j < 3 || j == hub - 1) && child(value, j) % 3 != 0;
  }

  KOKKOS_FUNCTION void operator()(int64_t generation, int64_t value, int64_t j, Push& push,
                                  Push& log, Map::emitter_type& by_key, Map::inserter_type& seen,
                                  Sums::emitter_type& by_generation, int64_t& new_keys) const {
    int64_t const name = child(value, j);
    if (pushes(generation, value, j)) push(name);
    log(name + generation);
    by_key(name % 500, 1);
    new_keys += seen(name % 700, 1) ? 1 : 0;
    by_generation(generation, 1);
  }
};

void drain_a_tree(Exec const& exec, int64_t seed) {
  Tree const tree{seed, emulated ? 5 : 9,
                  seed % 2 == 0 ? 9 : Bellows::Impl::OutputTuning<Exec>::crew_items / 8 + 3};
  Numbers values = tabulate(8 + seed % 5, [&](int64_t k) { return seed * 100 + k; });
  Vector const list = list_of(values, exec);

  Numbers log;
  std::map<int64_t, int64_t> by_key;
  std::map<int64_t, int64_t> seen;
  Numbers by_generation(tree.depth + 1);
  int64_t generations = 0;
  for (; !values.empty(); ++generations) {
    for (int64_t const value : std::exchange(values, {})) {
      for (int64_t j = 0; j < tree(value); ++j) {
        int64_t const name = Tree::child(value, j);
        if (tree.pushes(generations, value, j)) values.push_back(name);
        log.push_back(name + generations);
        ++by_key[name % 500];
        ++seen[name % 700];
        ++by_generation[generations];
      }
    }
  }

  Vector const found_log(exec, "log");
  Map const found_by_key(exec, "by key");
  Map const found_seen(exec, "seen");
  Sums const found_by_generation(exec, "by generation", tree.depth + 1);
  int64_t new_keys = -1;
  EXPECT_EQ(parallel_drain("subject", Bellows::segments(worklist(exec, list), tree),
                           into(found_log), into(found_by_key), insert_into(found_seen),
                           into(found_by_generation), into(Count(new_keys)), tree),
            generations);
  EXPECT_TRUE(same(in_order(to_host(found_log.view(exec), exec)), in_order(log)));
  for (auto const& [found, expected] : {std::pair(found_by_key, by_key), {found_seen, seen}}) {
    Numbers counts;
    for (auto const& entry : expected) counts.push_back(entry.second);
    EXPECT_TRUE(holds(found.extract(exec, Bellows::sorted).values, counts, exec));
  }
  EXPECT_TRUE(holds(found_by_generation.values(exec), by_generation, exec));
  EXPECT_EQ(new_keys, static_cast<int64_t>(seen.size()));
}

TEST(Drain, AllOutputsCollectOverAllGenerations) {
  int64_t seed = 0;
  for_each_crew([&] {
    for (int round = 0; round < 2; ++round) drain_a_tree(Exec(), ++seed);
  });
}

TEST(Drain, IsExactUnderContention) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();
  contend(drain_a_tree);
}

// Value v has v items, of which the first and the last push v / 30.
struct Shrink {
  KOKKOS_FUNCTION int64_t operator()(int64_t value) const { return value; }
  KOKKOS_FUNCTION void operator()(int64_t /*generation*/, int64_t value, int64_t j, Push& push,
                                  int64_t& sum) const {
    sum += j + 1;
    if (j == 0 || j == value - 1) push(value / 30);
  }
};

TEST(Drain, RunsLongSegmentsBesideShortOnesOnce) {
  Numbers values{9000, 0, 7, 40, 10000};
  Vector const list = list_of(values);
  int64_t expected = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    expected += values[k] * (values[k] + 1) / 2;
    values.insert(values.end(), std::min<int64_t>(values[k], 2), values[k] / 30);
  }
  int64_t sum = 0;
  auto const items = Bellows::segments(worklist(Exec(), list), Shrink{});
  EXPECT_EQ(parallel_drain("subject", items, into(Count(sum)), Shrink{}), 4);
  EXPECT_EQ(sum, expected);
}

TEST(DrainDeathTest, ANegativeLength) {
  Vector const list = list_of({-2});
  int64_t sum = 0;
  auto const items = Bellows::segments(worklist(Exec(), list), Shrink{});
  expect_abort([&] { parallel_drain("subject", items, into(Count(sum)), Shrink{}); }, "negative");
}

// ---- What a generation sees

// Each cell is computed from three of the generation before, which lie far from it.
struct Stencil {
  int64_t* cells;
  int64_t width;

  KOKKOS_FUNCTION void operator()(int64_t generation, int64_t k, Push& push) const {
    int64_t const* const before = cells + generation % 2 * width;
    cells[(1 - generation % 2) * width + k] =
        (before[width - 1 - k] + 3 * before[(k * 37 + 11) % width] + before[0] + k) % 1000003;
    push((k + width / 2 + 1) % width);
  }
};

void run_stencil(Exec const& exec, int64_t width, int64_t generations) {
  Numbers expected(2 * width, 1);
  View<int64_t*> const cells = to_device(expected, exec);
  for (int64_t g = 0; g < generations; ++g) {
    auto const before = [&](int64_t k) { return expected[g % 2 * width + k]; };
    for (int64_t k = 0; k < width; ++k) {
      expected[(1 - g % 2) * width + k] =
          (before(width - 1 - k) + 3 * before((k * 37 + 11) % width) + before(0) + k) % 1000003;
    }
  }
  Vector const list = list_of(tabulate(width, [](int64_t k) { return k; }), exec);
  EXPECT_EQ(
      parallel_drain("subject", worklist(exec, list, generations), Stencil{cells.data(), width}),
      generations);
  EXPECT_TRUE(holds(cells, expected, exec));
}

TEST(Drain, AGenerationSeesThePlainWritesOfTheOneBefore) {
  for (int64_t const width : {1, 300, emulated ? 700 : 20000}) {
    run_stencil(Exec(), width, emulated ? 8 : sized(300, 30));
  }
}

TEST(Drain, FinishesWhileAnotherInstanceOccupiesTheMachine) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  std::array const instances{new_instance(), new_instance()};
  run_side_by_side(2, [&](int k) {
    for (int round = 0; round < (on_host || emulated ? 2 : 20); ++round) {
      if (k == 0) run_stencil(instances[0], emulated ? 300 : 5000, emulated ? 4 : 50);
      if (k == 1)
        keep_busy(instances[1], emulated ? 1 : instances[1].concurrency() - 9000 * !on_host);
    }
    instances[k].fence();
  });
}

// More teams are launched than can be resident.
TEST(Drain, NeedsNoTeamThatHasNotStarted) {
  ScopedOverrides const overrides;
  overrides->teams = overrides->crew_teams = on_host || emulated ? 20 : 3000;
  run_stencil(Exec(), 900, 6);
}

// ---- Scratch, wide values and bursts

using Wide = Bellows::AppendVector<TwelveBytes, Space>;

struct CountDown {
  Bellows::ThreadSlot<int*> digits;

  KOKKOS_FUNCTION void operator()(int64_t /*generation*/, TwelveBytes const& value,
                                  Bellows::Scratch<Exec>& scratch, Wide::emitter_type& push) const {
    auto const own = scratch[digits];
    for (int k = 0; k < 3; ++k) own(k) = value.word[k];
    push(TwelveBytes(own(0) + own(1) - own(2)));
  }
};

TEST(Drain, TakesAPlan) {
  for_each_crew([] {
    Wide const list(Exec(), "subject");
    list.resize(Exec(), 70, TwelveBytes(9));
    Bellows::ScratchPlan plan;
    CountDown const functor{plan.per_thread<int*>(3)};
    EXPECT_EQ(parallel_drain("subject", worklist(Exec(), list, 5), plan, functor), 5);
    EXPECT_TRUE(holds(list.view(Exec()), std::vector(70, TwelveBytes(4))));
  });
}

// Value n pushes n zeros in generation 1.
struct Burst {
  KOKKOS_FUNCTION void operator()(int64_t generation, int64_t n, Push& push, int64_t& count) const {
    ++count;
    if (generation == 0) push(n);
    for (int64_t k = 0; generation == 1 && k < n; ++k) push(0);
  }
};

TEST(Drain, OneItemMayPushMoreThanTheListsHold) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();
  ScopedOverrides const overrides;
  overrides->overflow_budget = 256;
  Bellows::release_cache();
  int64_t const n = emulated ? 5000 : 400000;
  int64_t count = 0;
  EXPECT_EQ(parallel_drain("subject", worklist(Exec(), list_of({n})), into(Count(count)), Burst{}),
            3);
  EXPECT_EQ(count, n + 2);
}

TEST(Drain, AFixedOverflowThrowsForABurstUnlessThereIsRoomReserved) {
  TinyFixedOverflow const tiny;
  int64_t const n = 30000;
  Vector const list = list_of({n});
  int64_t count = 0;
  auto const run = [&] {
    parallel_drain("subject", worklist(Exec(), list), into(Count(count)), Burst{});
  };
  EXPECT_TRUE(throws_error(run, {"subject", "reserve"}));
  list.clear(Exec());
  list.resize(Exec(), 1, n);
  list.reserve(Exec(), n);
  run();
  EXPECT_EQ(count, n + 2);
}

TEST(Drain, AFixedOverflowThatHoldsALargeGenerationHoldsASmallOne) {
  if (!on_host) GTEST_SKIP() << "a GPU runs all the items of either at once";
  ScopedOverrides const overrides;
  overrides->fixed_overflow = true;
  overrides->overflow_budget = 1 << 20;
  overrides->teams = 1;
  for (int64_t const values : {512, 513}) {
    int64_t count = 0;
    parallel_drain("subject", worklist(Exec(), list_of(Numbers(values, 600))), into(Count(count)),
                   Burst{});
    EXPECT_EQ(count, values * 602);
  }
}

// ---- Misuse, and what a call costs

struct PushAndLog {
  KOKKOS_FUNCTION void operator()(int64_t /*generation*/, int64_t n, Push& push, Push& log) const {
    if (n > 0) push(n - 1);
    log(n);
  }
};

TEST(Drain, AWorklistNamesItsInstance) {
  using Kokkos::Tools::Experimental::device_id;
  Exec const exec = new_instance();
  EXPECT_EQ(device_id(worklist(exec, list_of({}, exec)).space()), device_id(exec));
}

TEST(Drain, ThrowsForBadArguments) {
  Vector const list = list_of({1});
  EXPECT_TRUE(throws_error([&] { worklist(Exec(), list, -1); }, {"subject", "-1"}));
  EXPECT_TRUE(throws_error(
      [&] { parallel_drain("drain", worklist(Exec(), list), into(list), PushAndLog{}); },
      {"same"}));
  EXPECT_TRUE(holds(list.view(Exec()), {1}));
}

TEST(Drain, SurvivesFailedAllocations) {
  for_each_allocation_failure([](Attempt const& attempt) {
    Vector const list = list_of({5, 9});
    Vector const log(Exec(), "log");
    bool const finished = attempt(
        [&] { parallel_drain("subject", worklist(Exec(), list, 7), into(log), PushAndLog{}); });
    EXPECT_LE(list.size(Exec()), 2);
    EXPECT_TRUE(!finished || (log.size(Exec()) == 13 && holds(list.view(Exec()), {2})));
  });
}

TEST(Drain, SmallGenerationsShareOneKernelAndAllocateNothing) {
  Vector const list = list_of({});
  Vector const log(Exec(), "log");
  auto const step = [&] {
    log.clear(Exec());
    list.resize(Exec(), 3, 40);
    parallel_drain("subject", worklist(Exec(), list), into(log), PushAndLog{});
  };
  EXPECT_TRUE(allocates_nothing_once_warm(step));
  auto const kernels = observe(step).kernels;
  EXPECT_EQ(std::count_if(kernels.begin(), kernels.end(),
                          [](auto const& kernel) { return kernel.label == "subject"; }),
            1);
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(stays_on_its_instance("subject", [](Exec const& exec) {
    int64_t count = 0;
    parallel_drain("subject", worklist(exec, list_of({11}, exec)), into(Count(count)), Halve{});
  }));
}

}  // namespace
}  // namespace BellowsTest::DrainTests
