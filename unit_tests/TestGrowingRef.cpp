// A vector and a map that grow in the application's own kernels.
#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>

#include "Observe.hpp"

namespace BellowsTest::GrowingRefTests {
namespace {

using Vector = Bellows::AppendVector<int64_t, Space>;
using Map = Bellows::AccumulateMap<int64_t, int64_t, Bellows::Op::Sum, Space>;
using Numbers = std::vector<int64_t>;

// Adds each number from `first` on once: to a vector by both of its calls, and to a map under a
// key.
template <class Container>
struct Add {
  typename Container::growing_ref_type ref;
  int64_t first;
  int64_t keys;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if constexpr (std::is_same_v<Container, Map>) {
      ref.upsert((first + i) % keys, 1);
    } else if (i % 2 == 0) {
      ref(ref.push_back(first)) += i;
    } else {
      ref(ref.add(1)) = first + i;
    }
  }
};

template <class Container>
void add(Container const& container, int64_t first, int64_t n, Exec const& exec = {},
         int64_t keys = 1 << 30) {
  Kokkos::parallel_for(own_label, Range(exec, 0, n),
                       Add<Container>{container.growing_ref(exec), first, keys});
}

Numbers contents(Vector const& vector, Exec const& exec = {}) {
  return in_order(to_host(vector.view(exec), exec));
}
Numbers contents(Map const& map, Exec const& exec = {}) {
  return to_host(map.extract(exec, Bellows::sorted).keys, exec);
}

Numbers below(int64_t n) {
  return tabulate(n, [](int64_t i) { return i; });
}

template <class Container>
class GrowingRefOf : public testing::Test {};
using Containers = testing::Types<Vector, Map>;
TYPED_TEST_SUITE(GrowingRefOf, Containers, );

template <class Container>
using GrowingRefDeathTest = GrowingRefOf<Container>;
TYPED_TEST_SUITE(GrowingRefDeathTest, Containers, );

TYPED_TEST(GrowingRefOf, TakesAllThatSeveralKernelsAdd) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();
  contend([](Exec const& exec, int64_t seed) {
    int64_t const n = scramble_below(seed, emulated ? 1000 : 30000);
    TypeParam const container(exec, "subject", seed % 3 * n);
    add(container, 0, n, exec);
    add(container, n, n, exec);
    EXPECT_TRUE(same(contents(container, exec), below(2 * n)));
    add(container, 2 * n, 100, exec);
    EXPECT_TRUE(same(contents(container, exec), below(2 * n + 100)));
  });
}

TEST(GrowingRef, CombinesTheValuesOfAKey) {
  int64_t const each = emulated ? 3 : sized(1000, 30);
  for (int const capacity : {0, 1, 400, 1000}) {
    Map const map(Exec(), "subject", capacity);
    add(map, 0, 1000 * each, Exec(), 1000);
    auto const entries = map.extract(Exec(), Bellows::sorted);
    EXPECT_TRUE(holds(entries.keys, below(1000)));
    EXPECT_TRUE(holds(entries.values, Numbers(1000, each)));
    EXPECT_TRUE(capacity < 1000 || map.capacity() == 1000);
  }
}

using Set = Bellows::AccumulateMap<int64_t, void, Bellows::Op::Sum, Space>;

struct AddToSet {
  Set::growing_ref_type set;

  KOKKOS_FUNCTION void operator()(int64_t i) const { set.upsert(i % 300); }
};

TEST(GrowingRef, ASetHoldsEachKeyOnce) {
  Set const set(Exec(), "subject");
  Kokkos::parallel_for(own_label, Range(0, 900), AddToSet{set.growing_ref(Exec())});
  EXPECT_TRUE(holds(set.extract(Exec(), Bellows::sorted).keys, below(300)));
}

struct IsNegative {
  template <class... Value>
  KOKKOS_FUNCTION bool operator()(int64_t key, Value... /*value*/) const {
    return key < 0;
  }
};

struct EmitNothing {
  template <class Emitter>
  KOKKOS_FUNCTION void operator()(int64_t /*i*/, Emitter& /*emit*/) const {}
};

template <class Container>
std::vector<std::function<void(Container const&)>> uses() {
  using C = Container const&;
  Exec const exec;
  Range const one(exec, 0, 1);
  std::vector<std::function<void(C)>> all{
      [=](C c) { c.size(exec); },
      [=](C c) { c.dropped(exec); },
      [=](C c) { c.reserve(exec, 0); },
      [=](C c) { c.shrink_to_fit(exec); },
      [=](C c) { Bellows::erase_if(exec, c, IsNegative{}); },
      [=](C c) { Bellows::parallel_emit(own_label, one, c, EmitNothing{}); }};
  if constexpr (std::is_same_v<Container, Vector>) {
    all.emplace_back([=](C c) { EXPECT_GE(c.range(exec).max(), 500); });
    all.emplace_back([=](C c) { c.resize(exec, 500); });
    all.emplace_back(
        [=](C c) { Bellows::parallel_emit(own_label, one, c, Bellows::in_order, EmitNothing{}); });
  } else {
    all.emplace_back([=](C c) { c.extract(exec, filled<int64_t>(1, 0), filled<int64_t>(1, 0)); });
  }
  return all;
}

TYPED_TEST(GrowingRefOf, EveryOtherCallTakesTheOverflowIn) {
  for (auto const& use : uses<TypeParam>()) {
    TypeParam const container(Exec(), "subject", 7);
    add(container, 0, 500);
    EXPECT_TRUE(throws_error([&] { container.ref(); }, {"subject", "open"}));
    use(container);
    EXPECT_GE(container.ref().capacity(), 500);
    EXPECT_TRUE(same(contents(container), below(500)));
    add(container, 500, 1500);
    container.clear(Exec());
    EXPECT_EQ(container.size(Exec()), 0);
  }
}

TYPED_TEST(GrowingRefDeathTest, AbortsOnceTheContainerHasBeenUsed) {
  TypeParam const container(Exec(), "subject", 7);
  Add<TypeParam> const stale{container.growing_ref(Exec()), 0, 1};
  EXPECT_EQ(container.size(Exec()), 0);
  add(container, 0, 1);
  expect_abort([&] { Kokkos::parallel_for(own_label, Range(0, 1), stale); }, "growing_ref again");
}

TYPED_TEST(GrowingRefOf, IsOpenOnOneInstanceAtATime) {
  Exec const other = new_instance();
  if (Bellows::Impl::stream_of(other).instance_id == Bellows::Impl::stream_of(Exec()).instance_id) {
    GTEST_SKIP() << "this backend has one instance";
  }
  TypeParam const container(Exec(), "subject");
  add(container, 0, 100);
  EXPECT_TRUE(throws_error([&] { add(container, 100, 100, other); }, {"subject", "instance"}));
  EXPECT_EQ(container.size(Exec()), 100);
  add(container, 100, 100, other);
  EXPECT_TRUE(same(contents(container, other), below(200)));
}

template <class Container>
struct UseRef {
  typename Container::ref_type ref;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if constexpr (std::is_same_v<Container, Map>) {
      static_cast<void>(ref.try_upsert(i, 1));
    } else {
      static_cast<void>(ref.try_push(i));
    }
  }
};

TYPED_TEST(GrowingRefDeathTest, AnEarlierRefAbortsOnlyWhileTheContainerIsOpen) {
  TypeParam const container(Exec(), "subject", 7);
  UseRef<TypeParam> const use{container.ref()};
  add(container, 1, 3);
  expect_abort([&] { Kokkos::parallel_for(own_label, Range(0, 1), use); }, "is open");
  EXPECT_EQ(container.size(Exec()), 3);
  Kokkos::parallel_for(own_label, Range(0, 1), use);
  EXPECT_TRUE(same(contents(container), below(4)));
}

TYPED_TEST(GrowingRefOf, AFailedAllocationLosesNothing) {
  ScopedOverrides const portions;
  portions->tile_items = 13;
  for_each_allocation_failure([](Attempt const& attempt) {
    TypeParam const container(Exec(), "subject", 7);
    add(container, 0, 300);
    attempt([&] { container.reserve(Exec(), 4); });
    add(container, 300, 1);
    EXPECT_TRUE(same(contents(container), below(301)));
  });
}

TYPED_TEST(GrowingRefOf, AContainerMayGoWhileItIsOpen) {
  add(TypeParam(Exec(), "subject"), 1000, 900);
  TypeParam const next(Exec(), "subject");
  add(next, 0, 900);
  EXPECT_TRUE(same(contents(next), below(900)));
}

TYPED_TEST(GrowingRefOf, ThrowsLaterIfAFixedOverflowRanOut) {
  TinyFixedOverflow const tiny;
  TypeParam const container(Exec(), "subject", 7);
  add(container, 0, 1000);
  EXPECT_TRUE(throws_error([&] { container.size(Exec()); }, {"subject", "reserve"}));
  EXPECT_EQ(length(contents(container)), container.size(Exec()));
  container.clear(Exec());
  container.reserve(Exec(), 1000);
  add(container, 0, 1000);
  EXPECT_TRUE(same(contents(container), below(1000)));
}

TYPED_TEST(GrowingRefOf, AWarmStepWaitsOnlyOnItsInstanceAndAllocatesNothing) {
  TypeParam const container(Exec(), "subject");
  EXPECT_TRUE(allocates_nothing_once_warm([&] {
    container.clear(Exec());
    add(container, 0, 300);
    EXPECT_EQ(container.size(Exec()), 300);
  }));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(stays_on_its_instance("subject", [](Exec const& exec) {
    TypeParam const own(exec, "subject");
    add(own, 0, 300, exec);
    own.size(exec);
  }));
}

}  // namespace
}  // namespace BellowsTest::GrowingRefTests
