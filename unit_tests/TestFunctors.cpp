// What the functor and the policy of a parallel_emit can carry and do, for each container.
#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>
#include <Bellows_RaggedArray.hpp>

#include <stdexcept>
#include <string_view>

#include "Heavy.hpp"

namespace BellowsTest {
// In an unnamed one, nvcc would warn of the members that a policy does not call.
namespace FunctorsTests {

using Numbers = std::vector<int64_t>;
using Vector = Bellows::AppendVector<int64_t, Space>;
using Ragged = Bellows::RaggedArray<int64_t, Space>;
using Map = Bellows::AccumulateMap<int64_t, int64_t, Bellows::Op::Sum, Space>;
using Scratch = Bellows::Scratch<Exec>;

constexpr int most_slots = 32;
constexpr int64_t columns = 10;

// What a test asks of any call.
struct Work {
  int64_t items;  // a multiple of `columns`
  int slots = 1;  // if the call has a plan
  int64_t throws_at = -1;
  View<int64_t*> marked{};  // Each item that has an element here sets it to -1 - item.
};

// Item i emits its number and its hash in one value, which passes through each slot of a plan.
template <class Container, class Hash, class WorkTag>
struct EmitsHashes {
  using Emit = typename Container::emitter_type;

  Hash hash;
  Work work;
  Kokkos::Array<Bellows::ThreadSlot<int64_t*>, most_slots> slots;

  KOKKOS_FUNCTION int64_t value(int64_t i) const { return i << 32 | hash(i); }

  // Other libraries pass their callbacks an emitter in this way.
  KOKKOS_FUNCTION void put(int64_t i, int64_t emitted, Emit const& emit) const {
    BELLOWS_IMPL_ON_HOST((if (i == work.throws_at) throw std::range_error("the functor's");))
    if (i < work.marked.extent_int(0)) work.marked(i) = -1 - i;
    if constexpr (std::is_same_v<Container, Map>) {
      emit(emitted, 1);
    } else {
      emit(emitted);
    }
  }

  KOKKOS_FUNCTION void run(int64_t i, Emit const& emit) const { put(i, value(i), emit); }
  template <class... Arguments>
  KOKKOS_FUNCTION void run(int64_t i, int64_t j, Arguments&... arguments) const {
    run(i * columns + j, arguments...);
  }
  KOKKOS_FUNCTION void run(int64_t i, Scratch& scratch, Emit const& emit) const {
    int64_t sum = value(i);
    for (int k = 0; k < work.slots; ++k) scratch[slots[k]](0) = i + k;
    for (int k = 0; k < work.slots; ++k) sum += (scratch[slots[k]](0) - i - k) * (k + 1);
    put(i, sum, emit);
  }
  template <class... Arguments>
  KOKKOS_FUNCTION void run(Member const& team, Arguments&... arguments) const {
    if (team.team_rank() == team.team_size() - 1) run(int64_t{team.league_rank()}, arguments...);
  }

  template <class First, class... Arguments>
  KOKKOS_FUNCTION void operator()([[maybe_unused]] First const& first,
                                  Arguments&&... arguments) const {
    if constexpr (std::is_void_v<WorkTag>) {
      run(first, arguments...);
    } else {
      static_assert(std::is_same_v<First, WorkTag>);
      run(arguments...);
    }
  }
};

template <class... Properties>
Kokkos::RangePolicy<Properties...> over(int64_t n, Kokkos::RangePolicy<Properties...>* /*kind*/) {
  return Kokkos::RangePolicy<Properties...>(0, n);
}
template <class... Properties>
Kokkos::TeamPolicy<Properties...> over(int64_t n, Kokkos::TeamPolicy<Properties...>* /*kind*/) {
  return Kokkos::TeamPolicy<Properties...>(static_cast<int>(n), Kokkos::AUTO);
}
template <class... Properties>
Kokkos::MDRangePolicy<Properties...> over(int64_t n,
                                          Kokkos::MDRangePolicy<Properties...>* /*kind*/) {
  using Point = typename Kokkos::MDRangePolicy<Properties...>::point_type;
  return {Point{0, 0}, Point{n / columns, columns}};
}

enum Terms { bounded = 0, reruns = 1, with_plan = 2 };

// One compiled kernel. Returns the values that its items are to emit.
template <class Container, class Hash, class Policy, int Chosen>
Numbers call(Container& container, Work const& work) {
  EmitsHashes<Container, Hash, typename Policy::work_tag> f{{}, work, {}};
  auto const emit = [&](auto const&... plan) {
    auto const policy = over(work.items, static_cast<Policy*>(nullptr));
    if constexpr ((Chosen & reruns) != 0) {
      Bellows::parallel_emit("hashes", policy, plan..., container, Bellows::repeatable, f);
    } else {
      Bellows::parallel_emit("hashes", policy, plan..., container, Bellows::at_most(1), f);
    }
  };
  if constexpr ((Chosen & with_plan) != 0) {
    Bellows::ScratchPlan plan;
    for (int k = 0; k < work.slots; ++k) f.slots[k] = plan.per_thread<int64_t*>(1);
    emit(plan);
  } else {
    emit();
  }
  return tabulate(work.items, [&](int64_t i) { return f.value(i); });
}

// Kokkos passes at most 4 KiB as a kernel's argument, or 32 KiB from version 5 on.
using Large = Ballast<6000>;
using Huge = Ballast<40000>;
using BoundedRange = TaggedRange<Tag, Kokkos::LaunchBounds<64>>;
using BoundedTeams = Kokkos::TeamPolicy<Exec, Tag, Kokkos::LaunchBounds<128, 1>>;

template <class Container>
using Calls = std::array<Numbers (*)(Container&, Work const&), 4>;

// Each container has a heavy functor and a large one, each over indices and over teams.
Calls<Vector> calls(Vector const& /*kind*/) {
  return {call<Vector, Heavy, Range, bounded>, call<Vector, Heavy, BoundedTeams, reruns>,
          call<Vector, Huge, Box<2, Tag>, reruns | with_plan>,
          call<Vector, Large, Teams, with_plan>};
}
Calls<Map> calls(Map const& /*kind*/) {
  return {call<Map, Heavy, Range, bounded>, call<Map, Heavy, Teams, with_plan>,
          call<Map, Large, BoundedRange, reruns | with_plan>, call<Map, Huge, Teams, reruns>};
}
Calls<Ragged> calls(Ragged const& /*kind*/) {
  return {call<Ragged, Heavy, Box<2>, bounded>, call<Ragged, Heavy, Teams, reruns | with_plan>,
          call<Ragged, Huge, Range, reruns | with_plan>, call<Ragged, Large, Teams, bounded>};
}

Numbers contents(Vector const& vector) { return in_order(to_host(vector.view(Exec()))); }

Numbers contents(Ragged const& ragged) {
  EXPECT_TRUE(
      holds(ragged.row_map(), tabulate(ragged.num_entries() + 1, [](int64_t k) { return k; })));
  return in_order(to_host(ragged.entries()));
}

// Each key as often as it was emitted.
Numbers contents(Map const& map) {
  auto const keys = filled<int64_t>(map.capacity() + 1, 0);
  auto const times = filled<int64_t>(map.capacity() + 1, 0);
  EXPECT_EQ(map.extract(Exec(), keys, times).get(Exec()), map.size(Exec()));
  Numbers const host_keys = to_host(keys);
  Numbers const host_times = to_host(times);
  Numbers all;
  for (int64_t k = 0; k < length(host_keys); ++k)
    all.insert(all.end(), host_times[k], host_keys[k]);
  return in_order(all);
}

Numbers joined(Numbers all, Numbers const& more) {
  all.insert(all.end(), more.begin(), more.end());
  return in_order(all);
}

// Runs test(container, call) for each call, with a new container.
template <class Container, class Test>
void for_each_call(Test const& test) {
  int number = 0;
  for (auto const one : calls(Container())) {
    SCOPED_TRACE("call " + std::to_string(number++));
    Container container(Exec(), "subject");
    test(container, one);
  }
}

template <class Container>
class Functors : public testing::Test {};
using Containers = testing::Types<Vector, Map, Ragged>;
TYPED_TEST_SUITE(Functors, Containers, );

TYPED_TEST(Functors, MayNeedAllRegistersOrBeLarge) {
  for_each_call<TypeParam>([](auto& container, auto one) {
    Numbers const expected = one(container, Work{sized(20000, 100)});
    EXPECT_TRUE(same(contents(container), expected));
  });
}

TYPED_TEST(Functors, MayUseEverySlotOfAPlan) {
  for (int const slots : {most_slots - 1, most_slots}) {
    for_each_call<TypeParam>([=](auto& container, auto one) {
      Numbers const expected = one(container, Work{sized(2000, 40), slots});
      EXPECT_TRUE(same(contents(container), expected));
    });
  }
}

TYPED_TEST(Functors, AnExceptionArrivesAndLeavesTheContainerValid) {
  if (std::string_view(Exec::name()) != "Serial") GTEST_SKIP() << "only Serial lets a kernel throw";
  for_each_tuning([] {
    // A repeatable map cannot start again.
    if (overflow_is_fixed()) Bellows::Impl::overrides().overflow_budget.reset();
    for (int64_t const capacity : {0, 2000}) {
      for_each_call<TypeParam>([=](auto& container, auto one) {
        container.reserve(Exec(), capacity);
        Numbers const earlier = one(container, Work{10});
        EXPECT_THROW(one(container, Work{1000, 1, 500}), std::range_error);
        Numbers const held = contents(container);
        Numbers const all = one(container, Work{1000});
        Numbers const possible = joined(earlier, all);
        EXPECT_TRUE(std::includes(held.begin(), held.end(), earlier.begin(), earlier.end()));
        EXPECT_TRUE(std::includes(possible.begin(), possible.end(), held.begin(), held.end()));
        EXPECT_TRUE(same(contents(container), joined(held, all)));
      });
    }
  });
}

View<int64_t*> values_of(Vector const& vector) { return vector.view(Exec()); }
View<int64_t*> values_of(Ragged const& ragged) { return ragged.entries(); }

// Item i changes value i of a full container, and emits one more.
template <class Container>
void expect_writes_to_be_kept(int64_t n) {
  for_each_call<Container>([=](auto& container, auto one) {
    Numbers const values = one(container, Work{n});
    container.shrink_to_fit(Exec());
    one(container, Work{n, 1, -1, values_of(container)});
    Numbers const after = to_host(values_of(container));
    ASSERT_EQ(length(after), 2 * n);
    EXPECT_TRUE(
        same({after.begin(), after.begin() + n}, tabulate(n, [](int64_t i) { return -1 - i; })));
    EXPECT_TRUE(same(in_order(Numbers(after.begin() + n, after.end())), values));
  });
}

// With one team, most items run after the growth.
TEST(FunctorsThatWrite, ThroughAViewTakenBeforeKeepTheirChangesThroughAGrowth) {
  ScopedOverrides const overrides;
  overrides->teams = 1;
  overrides->stage_values = 8;
  overrides->overflow_budget = 256;
  expect_writes_to_be_kept<Vector>(sized(20000, 400));
  expect_writes_to_be_kept<Ragged>(sized(2000, 100));
}

}  // namespace FunctorsTests
}  // namespace BellowsTest
