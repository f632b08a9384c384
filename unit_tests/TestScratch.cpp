#include <Bellows_Parallel.hpp>

#include <sstream>

#include "Observe.hpp"

namespace BellowsTest::ScratchTests {
namespace {

using Bellows::ScratchPlan;
using Scratch = Bellows::Scratch<Exec>;

constexpr int64_t mebibyte = int64_t{1} << 20;

// A value that differs between owners (teams, threads or items), slots and positions.
KOKKOS_FUNCTION int mark(int64_t owner, int slot, int64_t position) {
  return static_cast<int>(scramble_below((owner * 16 + slot) * 1000003 + position, 1 << 30));
}

template <class V>
KOKKOS_FUNCTION void write_marks(V const& view, int64_t owner, int slot) {
  for (int k = 0; k < view.extent_int(0); ++k) view(k) = mark(owner, slot, k);
}

template <class V>
KOKKOS_FUNCTION int64_t count_marks(V const& view, int64_t owner, int slot) {
  int64_t intact = 0;
  for (int k = 0; k < view.extent_int(0); ++k) intact += view(k) == mark(owner, slot, k) ? 1 : 0;
  return intact;
}

// The team forms read in the opposite order, so that threads check each other's writes.
template <class V>
KOKKOS_FUNCTION void write_marks(Member const& team, V const& view, int slot) {
  Kokkos::parallel_for(Kokkos::TeamVectorRange(team, view.extent_int(0)),
                       [&](int k) { view(k) = mark(team.league_rank(), slot, k); });
  team.team_barrier();
}

// This thread's share of the count.
template <class V>
KOKKOS_FUNCTION int64_t count_marks(Member const& team, V const& view, int slot) {
  int64_t intact = 0;
  for (int k = view.extent_int(0) - 1 - team.team_rank(); k >= 0; k -= team.team_size()) {
    intact += view(k) == mark(team.league_rank(), slot, k) ? 1 : 0;
  }
  return intact;
}

// Lengths of the slots and frames of a Probe.
struct Shape {
  std::array<int64_t, 3> team{};
  std::array<int64_t, 3> thread{};  // the last is contiguous
  int frame_depth = 0;
  int64_t team_frame = 0;
  int64_t thread_frame = 0;

  int64_t per_team() const { return team[0] + team[1] + team[2] + frame_depth * team_frame; }
  int64_t per_thread() const {
    return thread[0] + thread[1] + thread[2] + frame_depth * thread_frame;
  }
};

// Marks every element of every slot and frame, and only then counts the marks that are intact.
// Memory that overlaps, moves or is shared with another team makes the count fall short.
struct Probe {
  static constexpr int most_frames = 3;
  Kokkos::Array<Bellows::TeamSlot<int*>, 3> team_slots;
  Kokkos::Array<Bellows::ThreadSlot<int*>, 2> thread_slots;
  Bellows::ContiguousSlot<int*> contiguous_slot;
  int frame_depth;
  int64_t team_frame;
  int64_t thread_frame;
  View<int64_t*> totals = filled<int64_t>(2, 0);  // intact marks; threads or items that ran

  Probe(ScratchPlan& plan, Shape const& shape, bool for_teams)
      : frame_depth(shape.frame_depth),
        team_frame(shape.team_frame),
        thread_frame(shape.thread_frame) {
    for (int s = 0; s < 3 && for_teams; ++s) team_slots[s] = plan.per_team<int*>(shape.team.at(s));
    for (int s = 0; s < 2; ++s) thread_slots[s] = plan.per_thread<int*>(shape.thread.at(s));
    contiguous_slot = plan.per_thread<int*>(Bellows::contiguous, shape.thread[2]);
    for (int depth = 0; depth < frame_depth; ++depth) {
      if (for_teams) plan.reserve_team_stack(Bellows::stack_bytes<int*>(team_frame));
      plan.reserve_thread_stack(Bellows::stack_bytes<int*>(thread_frame));
    }
  }

  KOKKOS_FUNCTION void operator()(int64_t i, Scratch& scratch) const {
    Kokkos::atomic_add(&totals(0), probe_thread(i, scratch));
    Kokkos::atomic_add(&totals(1), int64_t{1});
  }
  KOKKOS_FUNCTION void operator()(int64_t i, Scratch& scratch, int64_t& intact) const {
    intact += probe_thread(i, scratch);
    Kokkos::atomic_add(&totals(1), int64_t{1});
  }
  KOKKOS_FUNCTION void operator()(Member const& team, Scratch& scratch) const {
    int64_t const intact = probe_team(team, scratch);
    Kokkos::single(Kokkos::PerThread(team), [&] { Kokkos::atomic_add(&totals(0), intact); });
  }
  KOKKOS_FUNCTION void operator()(Member const& team, Scratch& scratch, int64_t& sum) const {
    int64_t const intact = probe_team(team, scratch);
    Kokkos::single(Kokkos::PerThread(team), [&] { sum += intact; });
  }

  KOKKOS_FUNCTION int64_t probe_team(Member const& team, Scratch& scratch) const {
    for (int s = 0; s < 3; ++s) write_marks(team, scratch[team_slots[s]], s);
    int64_t intact = 0;
    Kokkos::single(Kokkos::PerThread(team), [&] {
      intact = probe_thread(int64_t{team.league_rank()} * 1024 + team.team_rank(), scratch);
      Kokkos::atomic_add(&totals(1), int64_t{1});
    });
    // The second pass finds room only if the first gave its frames back.
    probe_team_frames<most_frames>(team, scratch);
    intact += probe_team_frames<most_frames>(team, scratch);
    for (int s = 0; s < 3; ++s) intact += count_marks(team, scratch[team_slots[s]], s);
    return intact;
  }

  KOKKOS_FUNCTION int64_t probe_thread(int64_t owner, Scratch& scratch) const {
    auto const contiguous = scratch[contiguous_slot];
    for (int s = 0; s < 2; ++s) write_marks(scratch[thread_slots[s]], owner, 3 + s);
    for (int k = 0; k < contiguous.extent_int(0); ++k) contiguous.data()[k] = mark(owner, 5, k);
    probe_thread_frames(owner, scratch, frame_depth);
    int64_t intact = probe_thread_frames(owner, scratch, frame_depth);
    for (int s = 0; s < 2; ++s) intact += count_marks(scratch[thread_slots[s]], owner, 3 + s);
    return intact + count_marks(contiguous, owner, 5);
  }

  template <int Level>
  KOKKOS_FUNCTION int64_t probe_team_frames(Member const& team, Scratch& scratch) const {
    if constexpr (Level == 0) {
      return 0;
    } else {
      if (Level > frame_depth) return probe_team_frames<Level - 1>(team, scratch);
      auto frame = scratch.team_frame(team);
      auto const taken = frame.template take<int*>(team_frame);
      write_marks(team, taken, 6 + Level);
      int64_t const deeper = probe_team_frames<Level - 1>(team, scratch);
      return deeper + count_marks(team, taken, 6 + Level);
    }
  }

  template <int Level = most_frames>
  KOKKOS_FUNCTION int64_t probe_thread_frames(int64_t owner, Scratch& scratch, int depth) const {
    if constexpr (Level > 0) {
      if (depth > 0) {
        auto frame = scratch.thread_frame();
        auto const taken = frame.template take<int*>(thread_frame);
        write_marks(taken, owner, 10 + depth);
        int64_t const deeper = probe_thread_frames<Level - 1>(owner, scratch, depth - 1);
        return deeper + count_marks(taken, owner, 10 + depth);
      }
    }
    return 0;
  }
};

int64_t num_teams(Teams const& teams) { return teams.league_size(); }
int64_t num_teams(Range const& /*range*/) { return 0; }

// Every mark survives, in a parallel_for and in a parallel_reduce.
template <class Policy>
testing::AssertionResult keeps_marks(Policy const& policy, Shape const& shape) {
  constexpr bool for_teams = std::is_same_v<Policy, Teams>;
  Exec const exec = policy.space();
  ScratchPlan plan;
  Probe const probe(plan, shape, for_teams);
  std::vector<int64_t> actual;
  std::vector<int64_t> expected;
  for (bool const reducing : {false, true}) {
    assign(probe.totals, {0, 0}, exec);
    int64_t sum = 0;
    if (reducing) {
      Bellows::parallel_reduce("subject", policy, plan, probe, sum);
    } else {
      Bellows::parallel_for("subject", policy, plan, probe);
    }
    auto const totals = to_host(probe.totals, exec);
    int64_t threads = totals[1];  // Kokkos chooses how many under AUTO
    if constexpr (!for_teams) threads = policy.end() - policy.begin();
    actual.push_back(sum + totals[0]);
    expected.push_back(num_teams(policy) * shape.per_team() + threads * shape.per_thread());
  }
  return same(actual, expected) << " (0: for, 1: reduce)\n" << plan.placement(policy, probe);
}

Shape team_slots(int64_t a, int64_t b = 0, int64_t c = 0) { return {{a, b, c}, {}}; }
Shape thread_slots(int64_t a, int64_t b = 0, int64_t c = 0) { return {{}, {a, b, c}}; }

Shape random_shape(int64_t seed) {
  std::mt19937_64 random(seed);
  auto const up_to_bits = [&](int bits) {
    int64_t const limit = int64_t{1} << (random() % (bits + 1));
    return static_cast<int64_t>(random() % limit);
  };
  Shape shape;
  for (auto& slot : shape.team) slot = up_to_bits(options().quick ? 10 : 14);
  for (auto& slot : shape.thread) slot = up_to_bits(6);
  shape.frame_depth = static_cast<int>(random() % (Probe::most_frames + 1));
  shape.team_frame = up_to_bits(11);
  shape.thread_frame = up_to_bits(5);
  return shape;
}

TEST(Scratch, SlotsOfLengthZeroOneAndAThousandWorkTogether) {
  for_each_tuning([] {
    EXPECT_TRUE(keeps_marks(Teams(5, Kokkos::AUTO), {{0, 1, 1000}, {1000, 0, 1}}));
    EXPECT_TRUE(keeps_marks(Range(0, 300), thread_slots(0, 1, 1000)));
    EXPECT_TRUE(keeps_marks(Range(0, 300), thread_slots(0, 0, 0)));
  });
}

TEST(Scratch, EmptyPoliciesAreOrdinary) {
  EXPECT_TRUE(keeps_marks(Teams(0, Kokkos::AUTO), team_slots(10, mebibyte)));
  EXPECT_TRUE(keeps_marks(Range(7, 7), thread_slots(10, 100000)));
}

TEST(Scratch, AnyPlanWorksWithTeamsOfAnyShape) {
  int64_t seed = 0;
  for_each_tuning([&] {
    for (Teams const& teams : {Teams(9, Kokkos::AUTO), Teams(9, Kokkos::AUTO, 4), Teams(40, 1),
                               Teams(9, team_size_near(3), 32), Teams(9, team_size_near(256))}) {
      for (int64_t k = 0; k < sized(6, 1); ++k, ++seed) {
        ASSERT_TRUE(keeps_marks(teams, random_shape(seed))) << "seed " << seed;
      }
    }
  });
}

TEST(Scratch, AnyPerThreadPlanWorksWithARange) {
  for_each_tuning([] {
    for (int64_t const n : boundary_sizes()) {
      if (n > 4097) continue;
      ASSERT_TRUE(keeps_marks(Range(13, 13 + n), random_shape(n))) << n << " items";
    }
  });
}

TEST(Scratch, ManyTeamsShareAFewSpillPlaces) {
  ScopedOverrides const overrides;
  overrides->on_chip_bytes = 0;
  for (int64_t const budget : {1, 20000}) {
    overrides->spill_budget = budget;
    EXPECT_TRUE(
        keeps_marks(Teams(static_cast<int>(sized(3000, 60)), team_size_near(32)), {{300}, {3}}));
    EXPECT_TRUE(keeps_marks(Range(0, sized(100000, 3000)), thread_slots(3)));
  }
}

TEST(Scratch, WorksOnEitherSideOfEveryOnChipLimit) {
  ScopedOverrides const overrides;
  for (int64_t limit = 0; limit < 3000; limit += sized(61, 601)) {
    overrides->on_chip_bytes = limit;
    ASSERT_TRUE(keeps_marks(Teams(3, team_size_near(32)), {{100, 300, 7}, {2, 3, 1}, 2, 50, 2}));
  }
}

// ---- Placement

TEST(Scratch, ExactlyOnChipBytesFitAndMuchMoreSpills) {
  ScopedOverrides const overrides;
  overrides->on_chip_bytes.reset();
  int64_t const any_team = Bellows::on_chip_bytes(Exec());
  int const size = team_size_near(64);
  int64_t const this_team = Bellows::on_chip_bytes(Exec(), size);
  EXPECT_GE(any_team, 16384);
  EXPECT_GE(this_team, any_team);
  for (auto const& [teams, bytes] :
       {std::pair(Teams(3, Kokkos::AUTO), any_team), std::pair(Teams(3, size), this_team)}) {
    for (int64_t const factor : {1, 40}) {
      Shape const shape = team_slots(bytes / 4 * factor);
      ScratchPlan plan;
      Probe const probe(plan, shape, true);
      int64_t sum = 0;
      EXPECT_EQ(plan.placement(teams, probe).all_on_chip(), factor == 1) << bytes;
      EXPECT_EQ(plan.placement(teams, probe, sum).all_on_chip(), factor == 1) << bytes;
      EXPECT_TRUE(keeps_marks(teams, shape));
    }
  }
}

TEST(Scratch, SlotsGoOnChipInOrderAndSmallOnesFillTheGaps) {
  ScopedOverrides const overrides;
  overrides->on_chip_bytes = 4000;
  ScratchPlan plan;
  Probe const probe(plan, team_slots(600, 600, 100), true);
  auto const placement = plan.placement(Teams(3, Kokkos::AUTO), probe);
  EXPECT_TRUE(placement.on_chip(probe.team_slots[0]));
  EXPECT_FALSE(placement.on_chip(probe.team_slots[1]));
  EXPECT_TRUE(placement.on_chip(probe.team_slots[2]));
  EXPECT_GE(placement.global_bytes(), 2400);
  EXPECT_TRUE(
      throws_error([&] { static_cast<void>(placement.on_chip(ScratchPlan().per_team<int*>(1))); }));
  std::ostringstream text;
  text << placement;
  EXPECT_NE(text.str().find("on chip"), std::string::npos) << text.str();
  EXPECT_NE(text.str().find("global"), std::string::npos) << text.str();
}

template <class Policy>
int64_t peak_bytes_of(Policy const& policy, Shape const& shape) {
  ScratchPlan plan;
  Probe const probe(plan, shape, std::is_same_v<Policy, Teams>);
  return observe_cold([&] { Bellows::parallel_for("subject", policy, plan, probe); }).peak_bytes;
}

TEST(Scratch, TwoTeamsOfAMebibyteReserveAboutTwo) {
  int64_t const peak = peak_bytes_of(Teams(2, Kokkos::AUTO), team_slots(mebibyte / 4));
  EXPECT_GE(peak, mebibyte);
  EXPECT_LE(peak, 2 * mebibyte + mebibyte / 2);
}

TEST(Scratch, MemoryDoesNotFollowTheNumberOfItems) {
  ScopedOverrides const overrides;
  overrides->on_chip_bytes = 0;
  if (sized(1, 0) == 0) overrides->spill_budget = 100000;
  int64_t const n = sized(1000000, 8000);
  int64_t const peak = peak_bytes_of(Range(0, n), thread_slots(4));
  EXPECT_GT(peak, 0);
  EXPECT_EQ(peak_bytes_of(Range(0, 10 * n), thread_slots(4)), peak);
}

TEST(Scratch, SpillingKeepsToItsBudget) {
  ScopedOverrides const overrides;
  overrides->spill_budget = 2 * mebibyte;
  EXPECT_LE(peak_bytes_of(Teams(20, Kokkos::AUTO), team_slots(mebibyte / 4)),
            2 * mebibyte + mebibyte / 2);
}

// ---- Slots of other types

// Fills a matrix with ones and sums it.
struct SumOfOnes {
  Bellows::TeamSlot<int**> slot;

  KOKKOS_FUNCTION void operator()(Tag /*tag*/, Member const& team, Scratch& scratch,
                                  int& sum) const {
    Scratch::view_type<int**> const ones = scratch[slot];
    int const columns = ones.extent_int(1);
    auto const elements = Kokkos::TeamThreadRange(team, ones.extent_int(0) * columns);
    Kokkos::parallel_for(elements, [&](int k) { ones(k / columns, k % columns) = 1; });
    team.team_barrier();
    Kokkos::parallel_for(elements, [&](int k) { sum += ones.data()[k]; });
  }
};

TEST(Scratch, SumsOnesIntoEveryKindOfResult) {
  Kokkos::TeamPolicy<Exec, Tag> const one_team(1, Kokkos::AUTO);
  for (auto const [rows, columns, total] :
       {std::array{32, 414, 13248}, std::array{512, 512, 262144}}) {
    ScratchPlan plan;
    SumOfOnes const f{plan.per_team<int**>(rows, columns)};
    int scalar = -1;
    Bellows::parallel_reduce("subject", one_team, plan, f, scalar);
    EXPECT_EQ(scalar, total);
    auto const on_device = uninitialised<int>();
    Bellows::parallel_reduce("subject", one_team, plan, f, on_device);
    EXPECT_TRUE(holds(on_device, {total}));
  }
}

struct SmallestMark {
  Bellows::ThreadSlot<int**> slot;

  KOKKOS_FUNCTION void operator()(Tag /*tag*/, int64_t i, Scratch& scratch, int& least) const {
    Scratch::strided_view_type<int**> const marks = scratch[slot];
    for (int k = 0; k < 6; ++k) marks(k / 3, k % 3) = mark(i, 0, k);
    for (int k = 0; k < 6; ++k) least = marks(k / 3, k % 3) < least ? marks(k / 3, k % 3) : least;
  }
};

TEST(Scratch, ReducesWithAKokkosReducer) {
  static_assert(
      std::is_same_v<Scratch::strided_view_type<int**>::array_layout, Kokkos::LayoutStride>);
  ScratchPlan plan;
  SmallestMark const f{plan.per_thread<int**>(2, 3)};
  auto const marks = tabulate(6 * 1000, [](int64_t k) { return mark(5 + k / 6, 0, k % 6); });
  for_each_tuning([&] {
    int least = 0;
    Bellows::parallel_reduce("subject", TaggedRange<Tag>(5, 1005), plan, f,
                             Kokkos::Min<int>(least));
    EXPECT_EQ(least, *std::min_element(marks.begin(), marks.end()));
  });
}

// Puts a byte before each cache line, and counts the lines that are aligned all the same. The
// vector lanes of a thread count its interleaved line only if they agree on its address.
struct AlignedLines {
  Bellows::TeamSlot<char*> team_byte;
  Bellows::TeamSlot<CacheLine> team_line;
  Bellows::ThreadSlot<char*> thread_byte;
  Bellows::ThreadSlot<CacheLine*> thread_lines;
  Bellows::ContiguousSlot<CacheLine*> contiguous_lines;

  KOKKOS_FUNCTION void operator()(Member const& team, Scratch& scratch, int& aligned) const {
    auto team_frame = scratch.team_frame(team);
    auto thread_frame = scratch.thread_frame();
    static_cast<void>(team_frame.take<char*>(1));
    static_cast<void>(thread_frame.take<char*>(1));
    Kokkos::Array<CacheLine*, 5> const lines{
        {scratch[team_line].data(), &scratch[thread_lines](1), scratch[contiguous_lines].data(),
         team_frame.take<CacheLine*>(1).data(), thread_frame.take<CacheLine*>(1).data()}};
    auto const mine = reinterpret_cast<std::uintptr_t>(lines[1]);
    std::uintptr_t sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, 4), [&](int, std::uintptr_t& part) { part += mine; }, sum);
    Kokkos::single(Kokkos::PerThread(team), [&] {
      for (int k = 0; k < 5; ++k) aligned += is_aligned(lines[k]) && sum == 4 * mine ? 1 : 0;
    });
  }
};

TEST(Scratch, AlignsEverySlotAndSharesAThreadsAmongItsLanes) {
  ScratchPlan plan;
  AlignedLines const f{plan.per_team<char*>(1), plan.per_team<CacheLine>(),
                       plan.per_thread<char*>(1), plan.per_thread<CacheLine*>(2),
                       plan.per_thread<CacheLine*>(Bellows::contiguous, 1)};
  int64_t const stack = Bellows::stack_bytes<char*>(1) + Bellows::stack_bytes<CacheLine*>(1);
  plan.reserve_team_stack(stack);
  plan.reserve_thread_stack(stack);
  int const size = team_size_near(7);
  for_each_tuning([&] {
    int aligned = 0;
    Bellows::parallel_reduce("subject", Teams(3, size, 4), plan, f, aligned);
    EXPECT_EQ(aligned, 3 * size * 5);
  });
}

#ifdef BELLOWS_TEST_RECURSION
// Holds 1, 2, ..., depth in nested frames of one thread, and adds them up on the way back.
KOKKOS_FUNCTION int triangle(Scratch& scratch, int depth) {  // NOLINT(misc-no-recursion)
  if (depth == 0) return 0;
  auto frame = scratch.thread_frame();
  auto const held = frame.take<int*>(1);
  held(0) = depth;
  int const below = triangle(scratch, depth - 1);
  return below + held(0);
}

int recurse(int depth) {
  ScratchPlan plan;
  plan.reserve_thread_stack(depth * Bellows::stack_bytes<int*>(1));
  int total = 0;
  Bellows::parallel_reduce(
      "subject", Range(0, 100), plan,
      KOKKOS_LAMBDA(int64_t, Scratch & scratch, int& sum) { sum += triangle(scratch, depth); },
      total);
  return total;
}

TEST(Scratch, FramesRecurse) { EXPECT_EQ(recurse(4), 100 * 10); }
#endif

// In each frame the threads read each other's numbers, for longer the higher their rank. They have
// no barrier of their own between that and the writes in the next frame.
struct ReuseFrames {
  KOKKOS_FUNCTION void operator()(Member const& team, Scratch& scratch, int64_t& wrong) const {
    for (int round = 0; round < 20; ++round) {
      auto frame = scratch.team_frame(team);
      int volatile* const numbers = frame.take<int*>(team.team_size()).data();
      numbers[team.team_rank()] = round;
      team.team_barrier();
      for (int k = 0; k < 20000 * team.team_rank() / team.team_size() / (on_host ? 1 : 100); ++k) {
        if (numbers[k % team.team_size()] != round) ++wrong;
      }
    }
  }
};

TEST(Scratch, ATeamFrameEndsWithABarrier) {
  int const team_size = team_size_near(128);
  ScratchPlan plan;
  plan.reserve_team_stack(Bellows::stack_bytes<int*>(team_size));
  int64_t wrong = -1;
  Bellows::parallel_reduce("subject", Teams(2, team_size), plan, ReuseFrames{}, wrong);
  EXPECT_EQ(wrong, 0);
}

// ---- Faults

TEST(Scratch, ALaunchNeitherAllocatesNorWaitsNorStrays) {
  ScratchPlan plan;
  Probe const probe(plan, {{10, mebibyte / 4}, {3}}, true);
  auto const step = [&](Exec const& exec) {
    Bellows::parallel_for("subject", Teams(exec, 2, Kokkos::AUTO), plan, probe);
  };
  EXPECT_TRUE(allocates_nothing_once_warm([&] { step(Exec()); }));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, [&] { step(Exec()); }));
  EXPECT_TRUE(stays_on_its_instance("subject", step));
}

TEST(Scratch, SurvivesAllocationFailure) {
  for_each_allocation_failure([](Attempt const& attempt) {
    auto const run = [] { EXPECT_TRUE(keeps_marks(Teams(2, Kokkos::AUTO), team_slots(100000))); };
    attempt(run);
    run();
  });
}

TEST(Scratch, IsRightUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    EXPECT_TRUE(keeps_marks(Teams(exec, 12, team_size_near(32)), random_shape(seed)));
  });
}

TEST(Scratch, RejectsBadPlans) {
  ScratchPlan plan;
  EXPECT_TRUE(throws_error([&] { plan.per_team<int*>(-7); }, {"-7"}));
  EXPECT_TRUE(throws_error([&] { plan.per_thread<int*>(-7); }, {"-7"}));
  EXPECT_TRUE(throws_error([&] { plan.reserve_team_stack(-7); }, {"-7"}));
  EXPECT_TRUE(throws_error([&] { plan.reserve_thread_stack(-7); }, {"-7"}));
  EXPECT_TRUE(throws_error(
      [] { ADD_FAILURE() << keeps_marks(Range(0, 1000), thread_slots(int64_t{1} << 60)); }));
  for (int k = 0; k < 32; ++k) plan.per_team<int*>(1);
  EXPECT_TRUE(throws_error([&] { plan.per_team<int*>(1); }, {"32"}));
}

TEST(Scratch, RejectsPoliciesThatDoNotSuitThePlan) {
  ScratchPlan plan;
  Probe const probe(plan, team_slots(1), true);
  EXPECT_TRUE(throws_error([&] { Bellows::parallel_for("subject", Range(0, 1), plan, probe); },
                           {"subject", "TeamPolicy"}));
  for (int const level : {0, 1}) {
    Teams teams(1, 1);
    teams.set_scratch_size(level, Kokkos::PerTeam(64));
    EXPECT_TRUE(throws_error([&] { Bellows::parallel_for("subject", teams, plan, probe); },
                             {"subject", "scratch"}));
  }
}

// Runs a Probe that takes more from its stacks than the plan reserved.
void overdraw(int64_t team_frame, int64_t thread_frame) {
  ScratchPlan plan;
  Probe probe(plan, {{}, {}, 1, 1, 1}, true);
  probe.team_frame = team_frame;
  probe.thread_frame = thread_frame;
  Bellows::parallel_for("subject", Teams(1, 1), plan, probe);
}

TEST(ScratchDeathTest, ATeamStackThatRunsOut) {
  expect_abort([] { overdraw(1000, 1); }, "reserve_team_stack");
}

TEST(ScratchDeathTest, AThreadStackThatRunsOut) {
  expect_abort([] { overdraw(1, 1000); }, "reserve_thread_stack");
}

TEST(ScratchDeathTest, ANegativeExtentInAFrame) {
  expect_abort([] { overdraw(1, -1); }, "extent is negative");
}

TEST(ScratchDeathTest, ASlotOfAnotherPlan) {
  ScratchPlan plan;
  ScratchPlan copy = plan;
  Probe const probe(plan, team_slots(1000), true);
  Probe const smaller(copy, team_slots(1), true);
  for (ScratchPlan const& other : {ScratchPlan(), copy}) {
    expect_abort([&] { Bellows::parallel_for("subject", Teams(1, 1), other, probe); },
                 "slot is not of the ScratchPlan");
  }
}

void take_from_an_outer_frame() {
  ScratchPlan plan;
  plan.reserve_thread_stack(64);
  Bellows::parallel_for(
      "subject", Range(0, 1), plan, KOKKOS_LAMBDA(int64_t, Scratch & scratch) {
        auto const outer = scratch.thread_frame();
        [[maybe_unused]] auto const inner = scratch.thread_frame();
        outer.take<int*>(1)(0) = 1;
      });
}

TEST(ScratchDeathTest, TakingFromAnOuterFrame) {
  expect_abort(take_from_an_outer_frame, "innermost frame");
}

TEST(Scratch, TheLibrarysOwnSlotsAreLimited) {
  Bellows::ScratchPlan plan;
  auto const add = [&] { Bellows::Impl::library_slot<int*>(plan, 1); };
  for (int k = 0; k < Bellows::Impl::max_library_slots; ++k) add();
  EXPECT_TRUE(throws_error(add, {"more than its own"}));
}

}  // namespace
}  // namespace BellowsTest::ScratchTests
