// parallel_emit with several outputs at once.
#include "Mix.hpp"
#include "Observe.hpp"

namespace BellowsTest::OutputsTests {
namespace {

using Bellows::at_most;
using Bellows::into;

// A team costs as much as many items of a range.
int64_t items_for(Shape shape, int64_t in_a_range) {
  return MixJob(shape, 0, 1).uses_teams() ? in_a_range / 20 : in_a_range;
}

// A job of any shape, whose outputs fill at different rates, some not at all.
MixJob random_job(int64_t seed, int64_t most_items) {
  std::mt19937_64 random(seed);
  auto const below = [&](int64_t limit) { return static_cast<int>(random() % limit); };
  Shape const shape = all_shapes.at(seed % all_shapes.size());
  MixJob job(shape, below(items_for(shape, most_items)), 1);
  for (auto& counts : job.counts) {
    int const most = 1 << below(job.uses_teams() ? 8 : 5);
    int const silent_percent = below(100);
    for (int& count : counts) count = below(100) < silent_percent ? 0 : below(most);
  }
  job.team_size = 16 * below(3);
  job.lanes = 1 << below(4);
  job.num_keys = below(3) == 0 ? 0 : 1 << below(12);
  return job;
}

// ---- Exactly once

struct ListMultiples {
  View<int*> counters;

  KOKKOS_FUNCTION void operator()(int64_t i, Vector::emitter_type& thirds,
                                  Vector::emitter_type& thousandths) const {
    ++counters(i);
    if (i % 3 == 0) thirds(i);
    if (i % 1000 == 0) thousandths(i);
  }
};

TEST(Outputs, TwoVectorsGrowFromZeroAndEachItemRunsOnce) {
  Exec const exec;
  int64_t const n = sized(1000000, 10000);
  Vector const thirds(exec, "thirds");
  Vector const thousandths(exec, "thousandths");
  auto const counters = filled(n, 0);
  Bellows::parallel_emit("multiples", Range(0, n), into(thirds, at_most(1)),
                         into(thousandths, at_most(1)), ListMultiples{counters});
  EXPECT_TRUE(same(in_order(to_host(thirds.view(exec))),
                   tabulate(n / 3 + 1, [](int64_t k) { return 3 * k; })));
  EXPECT_TRUE(same(in_order(to_host(thousandths.view(exec))),
                   tabulate(n / 1000, [](int64_t k) { return 1000 * k; })));
  EXPECT_TRUE(holds(counters, std::vector<int>(n, 1)));
}

TEST(Outputs, TheSameContainerTwiceThrows) {
  Vector const vector(Exec(), "subject");
  Vector const copy = vector;
  auto const counters = filled(5, 0);
  for (int64_t const n : {0, 5}) {
    EXPECT_TRUE(throws_error(
        [&] {
          Bellows::parallel_emit("twice", Range(0, n), into(vector, at_most(1)),
                                 into(copy, at_most(1)), ListMultiples{counters});
        },
        {"twice", "outputs 1 and 2"}));
  }
  EXPECT_TRUE(holds(counters, std::vector<int>(5, 0)));
  EXPECT_EQ(vector.size(Exec()), 0);
}

TEST(Outputs, AnEmptyHandleThrowsBeforeAnItemRuns) {
  Vector const vector(Exec(), "subject");
  auto const counters = filled(5, 0);
  EXPECT_TRUE(throws_error([&] {
    Bellows::parallel_emit("empty", Range(0, 5), into(vector, at_most(1)),
                           into(Vector(), at_most(1)), ListMultiples{counters});
  }));
  EXPECT_TRUE(holds(counters, std::vector<int>(5, 0)));
}

template <class Base>
struct Derived : Base {
  using Base::Base;
};

struct GiveEachTheIndex {
  KOKKOS_FUNCTION void operator()(int64_t i, Vector::inserter_type& vector, Map::emitter_type& map,
                                  Ragged::emitter_type& ragged, Sums::emitter_type& sum) const {
    vector(i);
    map(i, 1);
    ragged(i);
    sum(i);
  }
};

TEST(Outputs, MayBeOfClassesDerivedFromTheLibrarys) {
  Exec const exec;
  Derived<Vector> vector(exec, "vector");
  Derived<Map> map(exec, "map");
  Derived<Ragged> ragged(exec, "ragged");
  Derived<Sums> const sum(exec, "sum");
  Bellows::parallel_emit("derived", Range(0, 100), Bellows::insert_into(vector, at_most(1)),
                         into(map, at_most(1)), into(ragged, at_most(1)), into(sum),
                         GiveEachTheIndex{});
  Tally const each_once = tally_of(tabulate(100, [](int64_t i) { return i; }));
  EXPECT_TRUE(same(contents(exec, vector), each_once));
  EXPECT_TRUE(same(contents(exec, map), each_once));
  EXPECT_TRUE(same(contents(exec, ragged), each_once));
  EXPECT_EQ(sum.value(exec), 4950);
}

// Every item adds one value to the totals. A few give the vector more than any buffer takes in.
TEST(Outputs, TotalsCountAnItemOnceThoughItRunsTwice) {
  TinyFixedOverflow const overflow;
  int64_t const n = sized(1000000, 5000);
  MixJob job(Shape::batched, n, 1);
  job.counts[many_bins] = job.counts[reduced] = std::vector<int>(n, 1);
  job.counts[vector_b] = tabulate(n, [=](int64_t i) { return i % (n / 4) == 7 ? 20000 : 1; });
  Mix mix;
  EXPECT_TRUE(mix.emits(job));
  EXPECT_TRUE(mix.ran_an_item_twice());
}

TEST(Outputs, AllGrowFromZeroInTheSameRounds) {
  for_each_tuning([] {
    for (Shape const shape : sample(all_shapes)) {
      Mix mix;
      for (int64_t const n : {int64_t{1}, int64_t{33}, items_for(shape, sized(11100, 1480))}) {
        ASSERT_TRUE(mix.emits(MixJob(shape, n, 6, n)));
      }
    }
  });
}

TEST(Outputs, EachGrowsWhileTheOthersHaveRoom) {
  ScopedOverrides const overrides;
  overrides->stage_values = 8;
  overrides->overflow_budget = 4096;
  for (Shape const shape : all_shapes) {
    int64_t const n = items_for(shape, sized(3000, 400));
    for (int const part : MixJob(shape, 0, 1).parts()) {
      if (part >= num_containers) continue;
      MixJob job(shape, n, 2);
      job.counts[part] = random_ints(n, 30, part);
      ASSERT_TRUE(Mix(n).emits(job)) << "part " << part;
    }
  }
}

TEST(Outputs, AnEmptyRangeOnlyResetsTheReducer) {
  for (Shape const shape : all_shapes) {
    Mix mix;
    EXPECT_TRUE(mix.emits(MixJob(shape, 0, 1)));
    EXPECT_TRUE(mix.emits(MixJob(shape, 10, 5)));
    EXPECT_TRUE(mix.emits(MixJob(shape, 0, 1)));
  }
}

TEST(Outputs, TakeTeamsOfEveryShape) {
  constexpr std::array<std::array<int, 2>, 6> teams{
      {{0, 8}, {1, 1}, {1, 32}, {3, 4}, {48, 1}, {128, 2}}};
  for (Shape const shape : {Shape::rerunning_teams, Shape::inserting_teams}) {
    for (auto const [team_size, lanes] : sample(teams, 2)) {
      MixJob job(shape, sized(60, 8), 400);
      job.team_size = team_size;
      job.lanes = lanes;
      EXPECT_TRUE(Mix().emits(job));
    }
  }
}

// The items are too long for the overflows of the outputs `running_out`, and short for the others.
MixJob job_that_reruns(Shape shape, std::vector<Part> const& running_out) {
  MixJob job(shape, sized(12, 4), 9);
  for (Part const part : running_out) job.counts[part] = std::vector<int>(job.items(), 40000);
  return job;
}

TEST(Outputs, ARerunGivesEachItsValuesOnce) {
  TinyFixedOverflow const overflow;
  for (MixJob const& job : {job_that_reruns(Shape::batched, {vector_b}),
                            job_that_reruns(Shape::all_eight, {ragged_rows}),
                            job_that_reruns(Shape::all_eight, {vector_b, map_a, ragged_rows}),
                            job_that_reruns(Shape::rerunning_teams, {vector_b}),
                            job_that_reruns(Shape::rerunning_teams, {vector_b, ragged_rows})}) {
    Mix mix(100);
    EXPECT_TRUE(mix.emits(job));
    EXPECT_TRUE(mix.ran_an_item_twice()) << job;
  }
}

TEST(Outputs, ResumeFromAStopAnywhereInABatch) {
  ScopedOverrides const overrides;
  overrides->teams = 1;
  overrides->stage_values = 8;
  for (Part const part : {vector_a, vector_b}) {
    for (int64_t const at :
         sample({0, 1, 2, 3, 31, 32, 65, 97, 127, 128, 200, 255, 256, 1023}, 2)) {
      MixJob job(Shape::batched, 1024, 2, at);
      job.counts[part][at] = 3000;
      ASSERT_TRUE(Mix(1024).emits(job)) << "item " << at << " fills part " << part;
    }
  }
}

// With a fixed overflow, a larger bound leaves room for fewer teams, a smaller team, fewer lanes,
// and at last for less than one item.
TEST(Outputs, TakeBoundsOfAnySize) {
  ScopedOverrides const overrides;
  overrides->fixed_overflow = true;
  overrides->overflow_budget = 1 << 20;
  for (Shape const shape : all_shapes) {
    for (int64_t const bound : sample({32, 100, 300, 700, 2000, 10000, 100000})) {
      MixJob job(shape, items_for(shape, sized(3000, 300)), 33, bound);
      job.bound = bound;
      for (auto& counts : job.counts) counts[7] = static_cast<int>(std::min<int64_t>(bound, 2000));
      ASSERT_TRUE(Mix().emits(job)) << "at_most(" << bound << ")";
    }
  }
}

// Only items that reach their bounds show an overflow that is too small.
TEST(Outputs, TakeItemsThatAllReachTheirBounds) {
  for_each_tuning([] {
    for (Shape const shape : sample(all_shapes)) {
      MixJob job(shape, items_for(shape, sized(5000, 600)), 1);
      for (auto& counts : job.counts) counts.assign(job.items(), job.uses_teams() ? 200 : 12);
      ASSERT_TRUE(Mix(1).emits(job));
    }
  });
}

TEST(Outputs, LoseNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Mix mix(scramble_below(seed, 20), exec);
    EXPECT_TRUE(mix.emits(random_job(seed, sized(4000, 600))));
    EXPECT_TRUE(mix.emits(random_job(3 * seed + 1, sized(4000, 600))));
  });
}

// ---- Costs

TEST(Outputs, WithEnoughCapacityTakeOneLaunchOneWaitAndNoAllocation) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();  // There, a call waits to learn its largest bound.
  for (Shape const shape : all_shapes) {
    MixJob const job(shape, items_for(shape, sized(3000, 400)), 4);
    SCOPED_TRACE(job);
    Mix mix(3 * job.items());
    auto const step = [&] {
      mix.clear();
      mix.run(job);
    };
    EXPECT_TRUE(allocates_nothing_once_warm(step));
    if (has_instances) {
      EXPECT_TRUE(waits(1, step));
    }
    auto const kernels = observe(step).kernels;
    auto const is_the_functor = [](auto const& kernel) { return kernel.label == Mix::label; };
    EXPECT_EQ(std::count_if(kernels.begin(), kernels.end(), is_the_functor), 1);
    EXPECT_FALSE(mix.ran_an_item_twice());
    EXPECT_TRUE(mix.is_right());
  }
}

TEST(Outputs, ARangeWithRoomLaunchesNothingButTheFunctor) {
  ScopedOverrides const overrides;
  overrides->on_chip_bytes.reset();  // A spill takes a launch of its own.
  MixJob const job(Shape::batched, 400, 4);
  Mix mix(10000);
  mix.run(job);
  auto const kernels = observe([&] { mix.run(job); }).kernels;
  EXPECT_TRUE(
      same(tabulate(length(kernels), [&](int64_t k) { return kernels[k].label; }), {Mix::label}));
}

TEST(Outputs, StayOnTheirInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  for (Shape const shape : all_shapes) {
    MixJob const job(shape, items_for(shape, sized(3000, 400)), 5);
    EXPECT_TRUE(stays_on_its_instance("subject", [&](Exec const& exec) {
      EXPECT_TRUE(Mix(10, exec).emits(job));
    })) << job;
  }
}

// ---- Faults

TEST(Outputs, AnErrorNamesTheOutputWhoseBoundBroke) {
  struct Case {
    Shape shape;
    Part part;
    char const* name;
  };
  for (auto const [shape, part, name] :
       {Case{Shape::batched, vector_a, "output 1"}, Case{Shape::all_eight, vector_b, "output 2"},
        Case{Shape::all_eight, map_a, "output 3"}, Case{Shape::inserting_box, vector_a, "output 2"},
        Case{Shape::inserting_box, map_a, "output 4"},
        Case{Shape::inserting_box, ragged_rows, "output 5"},
        Case{Shape::rerunning_teams, ragged_rows, "output 4"},
        Case{Shape::inserting_teams, vector_a, "output 1"},
        Case{Shape::inserting_teams, map_a, "output 2"}}) {
    for (int64_t const capacity : sample({0, 5000}, 2)) {
      MixJob job(shape, 211, 4);
      job.counts[part].back() = 6;
      job.cheated = part;
      Mix mix(capacity);
      ASSERT_TRUE(mix.emits(MixJob(shape, 5, 4)));
      EXPECT_TRUE(
          throws_error([&] { mix.run(job); }, {Mix::label, name, "210", "7 values", "at_most(6)"}))
          << job;
      ++job.counts[part].back();
      EXPECT_TRUE(mix.recovers(job)) << job;
    }
  }
}

TEST(Outputs, SurviveItemsThatFarExceedTheirBounds) {
  for_each_tuning([] {
    for (Shape const shape : sample(all_shapes)) {
      MixJob job(shape, items_for(shape, 200), 100);
      job.bound = 1;
      Mix mix(10);
      EXPECT_TRUE(throws_error([&] { mix.run(job); }, {"at_most(1)"})) << job;
      EXPECT_TRUE(mix.recovers(job)) << job;
    }
  });
}

TEST(Outputs, ThrowIfARerunChangesAnOutputThatHadRoom) {
  TinyFixedOverflow const overflow;
  for (Shape const shape : {Shape::batched, Shape::rerunning_teams}) {
    MixJob job = job_that_reruns(shape, {vector_b});
    job.changed = vector_a;
    job.bound = 100;
    Mix mix;
    EXPECT_TRUE(throws_error([&] { mix.run(job); }, {"subject", "not repeatable"})) << job;
    for (int& count : job.counts[vector_a]) ++count;
    EXPECT_TRUE(mix.recovers(job)) << job;
  }
}

TEST(Outputs, AllSurviveAnAllocationFailureInAny) {
  ScopedOverrides const overrides;
  overrides->teams = 1;
  overrides->overflow_budget = 4096;
  for (Shape const shape : all_shapes) {
    if (options().quick && shape != Shape::all_eight && shape != Shape::inserting_teams) continue;
    MixJob const job(shape, items_for(shape, 300), 6);
    SCOPED_TRACE(job);
    for_each_allocation_failure([&](Attempt const& attempt) {
      Mix mix;
      mix.run(MixJob(shape, 3, 4));
      EXPECT_TRUE(attempt([&] { mix.run(job); }) ? mix.is_right() : mix.recovers(job));
    });
  }
}

}  // namespace
}  // namespace BellowsTest::OutputsTests
