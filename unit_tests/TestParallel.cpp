// What a functor or a policy can carry, in the calls that launch one without emitting.
#include <Bellows_Argwhere.hpp>
#include <Bellows_Parallel.hpp>

#include <numeric>
#include <stdexcept>
#include <string_view>

#include "Heavy.hpp"
#include "Observe.hpp"

namespace BellowsTest {
// In an unnamed one, nvcc would warn of the members that must not be called.
namespace ParallelTests {

using Bellows::ScratchPlan;
using Scratch = Bellows::Scratch<Exec>;
struct OtherTag {};

template <class Policy, class Functor>
int reduce(Policy const& policy, Functor const& functor) {
  int result = 12345;
  Bellows::parallel_reduce("subject", policy, ScratchPlan(), functor, result);
  return result;
}

// ---- join, init and final

// The greatest of the items less 1,000, which neither a sum nor a start from zero gives.
struct Greatest {
  static constexpr int start = -5000;

  KOKKOS_FUNCTION static void keep(int& most, int value) { most = value > most ? value : most; }

  KOKKOS_FUNCTION void operator()(int i, Scratch& /*scratch*/, int& most) const {
    keep(most, i - 1000);
  }
  KOKKOS_FUNCTION void operator()(Member const& team, Scratch& scratch, int& most) const {
    (*this)(team.league_rank(), scratch, most);
  }
  template <class Item>
  KOKKOS_FUNCTION void operator()(Tag /*tag*/, Item const& item, Scratch& scratch,
                                  int& most) const {
    (*this)(item, scratch, most);
  }
};

struct Overloaded : Greatest {
  KOKKOS_FUNCTION void join(int& into, int const& from) const { keep(into, from); }
  KOKKOS_FUNCTION void join(double& into, double const& from) const { into += from; }
  KOKKOS_FUNCTION void init(int& value) const { value = start; }
  KOKKOS_FUNCTION void init(double& value) const { value = 0; }
};

struct Templated : Greatest {
  template <class T>
  KOKKOS_FUNCTION void join(T& into, T const& from) const {
    keep(into, from);
  }
  template <class T>
  KOKKOS_FUNCTION static void init(T& value) {
    value = start;
  }
};

struct Volatile : Greatest {
  KOKKOS_FUNCTION static void join(int volatile& into, int const volatile& from) {
    if (from > into) into = from;
  }
  KOKKOS_FUNCTION void init(int& value) const noexcept { value = start; }
};

struct Finished : Overloaded {
  int factor = 2;
  KOKKOS_FUNCTION void final(int& value) const { value *= factor; }
};

// Only the members with the policy's tag count.
struct Tagged : Greatest {
  KOKKOS_FUNCTION void join(Tag /*tag*/, int& into, int const& from) const { keep(into, from); }
  KOKKOS_FUNCTION void join(OtherTag /*tag*/, int& into, int const& /*from*/) const { into = 1; }
  KOKKOS_FUNCTION void init(Tag const& /*tag*/, int& value) const { value = start; }
  KOKKOS_FUNCTION void init(int& value) const { value = 2; }
  KOKKOS_FUNCTION static void final(Tag /*tag*/, int& value) { value -= 7; }
  KOKKOS_FUNCTION void final(int& value) const { value = 3; }
};

// A sum with a final alone. Its `init` is not Kokkos's kind.
struct Mean {
  int items = 0;

  void init(int count) { items = count; }
  KOKKOS_FUNCTION void operator()(int64_t i, Scratch& /*scratch*/, int& sum) const {
    sum += static_cast<int>(i);
  }
  KOKKOS_FUNCTION void final(int& sum) const { sum /= items; }
};

// A join alone, which suffices since no item is negative.
struct Largest {
  KOKKOS_FUNCTION void operator()(int i, Scratch& /*scratch*/, int& most) const { join(most, i); }
  template <class T>
  KOKKOS_FUNCTION void join(T& into, T const& from) const {
    Greatest::keep(into, from);
  }
};

TEST(ParallelReduce, UsesTheFunctorsJoinAndInitHoweverTheyAreDeclared) {
  EXPECT_EQ(reduce(Range(0, 100), Largest()), 99);
  EXPECT_EQ(reduce(Range(0, 100), Overloaded()), -901);
  EXPECT_EQ(reduce(Teams(100, team_size_near(32)), Overloaded()), -901);
  EXPECT_EQ(reduce(Range(0, 900), Templated()), -101);
}

TEST(ParallelReduce, UsesAJoinOfVolatileValues) {
  EXPECT_EQ(reduce(Range(0, 900), Volatile()), -101);
}

TEST(ParallelReduce, CallsFinalOnceEvenForAnEmptyRange) {
  EXPECT_EQ(reduce(Range(0, 900), Finished()), -202);
  EXPECT_EQ(reduce(Range(5, 5), Finished()), 2 * Greatest::start);
  Mean mean;
  mean.init(1001);
  EXPECT_EQ(reduce(Range(0, 1001), mean), 500);
}

TEST(ParallelReduce, UsesTheMembersWithThePolicysTag) {
  EXPECT_EQ(reduce(TaggedRange<Tag>(0, 900), Tagged()), -108);
  EXPECT_EQ(reduce(Kokkos::TeamPolicy<Exec, Tag>(900, team_size_near(32)), Tagged()), -108);
}

TEST(ParallelReduce, JoinsIntoAViewOnTheDeviceOrTheHost) {
  auto const on_device = uninitialised<int>();
  Bellows::parallel_reduce("subject", Range(0, 900), ScratchPlan(), Finished(), on_device);
  EXPECT_TRUE(holds(on_device, {-202}));
  int scalar = 0;
  Bellows::parallel_reduce("subject", Range(0, 900), ScratchPlan(), Finished(),
                           Kokkos::View<int, Kokkos::HostSpace>(&scalar));
  Exec().fence();
  EXPECT_EQ(scalar, -202);
}

TEST(ParallelReduce, AReducerComesBeforeTheFunctorsMembers) {
  int most = 0;
  Bellows::parallel_reduce("subject", Range(0, 900), ScratchPlan(), Finished(),
                           Kokkos::Max<int>(most));
  EXPECT_EQ(most, -101);
}

// ---- Policies

struct CountVisits {
  View<int*> visits;
  int first;
  Bellows::ThreadSlot<int*> slot;

  KOKKOS_FUNCTION void operator()(int i, Scratch& scratch) const {
    scratch[slot](3) = i;
    Kokkos::atomic_add(&visits(scratch[slot](3) - first), 1);
  }
};

template <class Policy>
testing::AssertionResult visits_each_item_once(Policy const& policy) {
  auto const items = static_cast<int64_t>(policy.end() - policy.begin());
  ScratchPlan plan;
  CountVisits const count{filled(items, 0), static_cast<int>(policy.begin()),
                          plan.per_thread<int*>(4)};
  Bellows::parallel_for("subject", policy, plan, count);
  return holds(count.visits, std::vector<int>(items, 1));
}

TEST(ParallelFor, ARangeMayHaveAnyIndexTypeScheduleAndChunkSize) {
  using Dynamic =
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<short>, Kokkos::Schedule<Kokkos::Dynamic>>;
  EXPECT_TRUE(visits_each_item_once(Dynamic(-700, 301).set_chunk_size(7)));
  EXPECT_TRUE(visits_each_item_once(Range(-900, -3)));
}

template <int Threads, int Blocks>
using BoundedRange = Kokkos::RangePolicy<Exec, Kokkos::LaunchBounds<Threads, Blocks>>;

TEST(ParallelFor, ARangeKeepsItsLaunchBounds) {
  EXPECT_TRUE(visits_each_item_once(BoundedRange<96, 4>(0, 5000)));
  EXPECT_TRUE(visits_each_item_once(BoundedRange<1024, 1>(0, 5000)));
  EXPECT_TRUE(visits_each_item_once(BoundedRange<8, 1>(0, 5000)));
#ifdef BELLOWS_EMULATED_LANES  // No card holds so many teams, and a GPU's compiler warns of that.
  EXPECT_TRUE(visits_each_item_once(BoundedRange<256, 128>(0, 5000)));
#endif
  auto const teams = Bellows::Impl::teams_for<true>("subject", BoundedRange<96, 4>(0, 5000), {});
  EXPECT_EQ(teams.team_size(), on_host ? 1 : 64);
  EXPECT_EQ(int{decltype(teams)::launch_bounds::minBperSM}, on_host ? 1 : 4);
}

TEST(ParallelFor, AUsersTeamsAreLaunchedAsLightWeight) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  using Launched = decltype(Bellows::Impl::teams_for<false>("subject", Teams(1, 1), {}));
  EXPECT_TRUE((std::is_same_v<Launched::work_item_property, Bellows::Impl::LightWeight>));
}

struct IsDiagonal {
  KOKKOS_FUNCTION bool operator()(Tag /*tag*/, int i, int j) const { return i == j; }
};

TEST(ParallelSelect, TilesAndIterationOrderLeaveTheResultAlone) {
  using Order = Kokkos::Rank<2, Kokkos::Iterate::Right, Kokkos::Iterate::Left>;
  Kokkos::MDRangePolicy<Exec, Order, Tag, Kokkos::IndexType<int>> const box({-20, -3}, {20, 37},
                                                                            {3, 5});
  auto const diagonal = tabulate(23, [](int64_t k) { return (17 + k) * 40 + k; });
  EXPECT_TRUE(holds(Bellows::select("subject", box, IsDiagonal()).indices(Exec()), diagonal));
}

// ---- Functors that are hard to launch

// Puts `hash` to every use that these calls have for a functor.
template <class Hash>
struct Hashes {
  Hash hash;
  View<int*> out;
  Bellows::ThreadSlot<int*> slot;

  KOKKOS_FUNCTION int through(Scratch& scratch, int64_t i) const {
    scratch[slot](1) = hash(i);
    return scratch[slot](1);
  }
  KOKKOS_FUNCTION void operator()(int64_t i, Scratch& scratch) const {
    out(i) = through(scratch, i);
  }
  KOKKOS_FUNCTION void operator()(int64_t i, Scratch& scratch, int64_t& sum) const {
    sum += through(scratch, i);
  }
  KOKKOS_FUNCTION void operator()(Member const& team, Scratch& scratch) const {
    if (team.team_rank() == team.team_size() - 1) (*this)(team.league_rank(), scratch);
  }
  KOKKOS_FUNCTION void operator()(Member const& team, Scratch& scratch, int64_t& sum) const {
    if (team.team_rank() == team.team_size() - 1) (*this)(team.league_rank(), scratch, sum);
  }
  KOKKOS_FUNCTION bool operator()(int64_t i) const { return hash(i) % 2 == 0; }
  KOKKOS_FUNCTION void operator()(int64_t from, int64_t to) const { out(to) = hash(from); }
};

template <class Hash>
class ParallelLimits : public testing::Test {
 protected:
  int const items = static_cast<int>(sized(3000, 600));

  // With the slot on chip, and then spilled.
  template <class Policy>
  void expect_for_and_reduce(Policy const& policy) const {
    ScopedOverrides const overrides;
    for (int round = 0; round < 2; ++round) {
      ScratchPlan plan;
      Hashes<Hash> const f{{}, filled(items, -1), plan.per_thread<int*>(24)};
      Bellows::parallel_for("subject", policy, plan, f);
      EXPECT_TRUE(holds(f.out, hashes));
      int64_t sum = 0;
      Bellows::parallel_reduce("subject", policy, plan, f, sum);
      EXPECT_EQ(sum, std::accumulate(hashes.begin(), hashes.end(), int64_t{0}));
      overrides->on_chip_bytes = 0;
    }
  }

  std::vector<int> hashes = tabulate(items, Hash());
};

// Kokkos passes at most 4 KiB as a kernel's argument, or 32 KiB from version 5 on.
using HardToLaunch = testing::Types<Heavy, Ballast<6000>, Ballast<40000>>;
TYPED_TEST_SUITE(ParallelLimits, HardToLaunch, );

TYPED_TEST(ParallelLimits, ForAndReduce) {
  this->expect_for_and_reduce(Range(0, this->items));
  this->expect_for_and_reduce(Teams(this->items, Kokkos::AUTO));
}

// Kokkos 4 launches these teams through constant memory, and cannot if they are light-weight.
using ParallelLargeClosure = ParallelLimits<Ballast<6000>>;
TEST_F(ParallelLargeClosure, MayHaveTeamsWithLaunchBounds) {
  using Bounded = Kokkos::TeamPolicy<Exec, Kokkos::LaunchBounds<128, 1>>;
  expect_for_and_reduce(Bounded(items, team_size_near(32)));
  EXPECT_TRUE(
      (std::is_same_v<decltype(Bellows::Impl::teams_for<false>("", Bounded(), {})), Bounded>));
}

TYPED_TEST(ParallelLimits, SelectAndCopyIf) {
  Hashes<TypeParam> const f{{}, filled(this->items, -1), {}};
  std::vector<int> kept;
  std::vector<int> visited(this->items, -1);
  for (int i = 0; i < this->items; ++i) {
    if (this->hashes[i] % 2 != 0) continue;
    visited[kept.size()] = this->hashes[i];
    kept.push_back(i);
  }
  Bellows::select("subject", Range(0, this->items), f).for_each(Exec(), "subject", f);
  EXPECT_TRUE(holds(f.out, visited));

  auto const ids = to_device(tabulate(this->items, [](int64_t i) { return static_cast<int>(i); }));
  int64_t const count = Bellows::copy_if(Exec(), ids, ids, f).get(Exec());
  EXPECT_TRUE(holds(View<int*>(ids, std::pair(int64_t{0}, count)), kept));
}

// ---- Exceptions

// Accepts the even numbers, and throws at one item.
struct ThrowsAt {
  int64_t item;

  KOKKOS_FUNCTION bool operator()(int64_t i) const {
    BELLOWS_IMPL_ON_HOST((if (i == item) throw std::range_error("the functor's");))
    return i % 2 == 0;
  }
  KOKKOS_FUNCTION void operator()(int64_t i, Scratch& /*scratch*/, int& evens) const {
    evens += (*this)(i) ? 1 : 0;
  }
};

TEST(ParallelExceptions, ArriveAndLeaveEverythingUsable) {
  if (std::string_view(Exec::name()) != "Serial") GTEST_SKIP() << "only Serial lets a kernel throw";
  constexpr int n = 20000;
  ThrowsAt const throws{n / 2};
  ThrowsAt const never{-1};
  auto const ids = to_device(tabulate(n, [](int64_t i) { return i; }));
  auto const evens = tabulate(n / 2, [](int64_t i) { return 2 * i; });
  auto const out = filled(n / 2, int64_t{0});
  ScratchPlan plan;
  plan.per_thread<int*>(5);
  int64_t const in_use = Bellows::cache_statistics().bytes_in_use;
  for_each_tuning([&] {
    auto selection = Bellows::select("subject", Range(0, n), never);
    EXPECT_THROW(Bellows::select("subject", Range(0, n), selection, throws), std::range_error);
    EXPECT_TRUE(throws_error([&] { selection.count(Exec()); }, {"Selection"}));
    Bellows::select("subject", Range(0, n), selection, never);
    EXPECT_TRUE(holds(selection.indices(Exec()), evens));

    EXPECT_THROW(Bellows::copy_if(Exec(), ids, out, throws), std::range_error);
    EXPECT_EQ(Bellows::copy_if(Exec(), ids, out, never).get(Exec()), n / 2);
    EXPECT_TRUE(holds(out, evens));

    int count = 0;
    EXPECT_THROW(Bellows::parallel_reduce("subject", Range(0, n), plan, throws, count),
                 std::range_error);
    Bellows::parallel_reduce("subject", Range(0, n), plan, never, count);
    EXPECT_EQ(count, n / 2);
  });
  EXPECT_EQ(Bellows::cache_statistics().bytes_in_use, in_use);
}

}  // namespace ParallelTests
}  // namespace BellowsTest
