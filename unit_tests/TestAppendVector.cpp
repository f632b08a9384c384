#include <Bellows_AppendVector.hpp>

#include "Checked.hpp"
#include "Elements.hpp"
#include "Observe.hpp"

namespace BellowsTest::AppendVectorTests {
namespace {

// Item i pushes i if `every` divides it, and notes whether that was accepted.
struct Push {
  Vector::ref_type vector;
  int64_t every;
  View<int*> accepted;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if (i % every == 0 && vector.try_push(i)) accepted(i) = 1;
  }
};

// Returns the values that the vector accepted.
std::vector<int64_t> push(Vector::ref_type const& vector, int64_t n, int64_t every = 1,
                          Exec const& exec = {}) {
  auto const accepted = filled(n, 0, exec);
  Kokkos::parallel_for(own_label, Range(exec, 0, n), Push{vector, every, accepted});
  auto const flags = to_host(accepted, exec);
  std::vector<int64_t> values;
  for (int64_t i = 0; i < n; ++i) {
    if (flags[i] != 0) values.push_back(i);
  }
  return values;
}

// The ref's size, its capacity, and then its elements.
std::vector<int64_t> read_in_kernel(Vector::ref_type const& vector, int64_t size) {
  auto const seen = filled<int64_t>(size + 2, -1);
  Kokkos::parallel_for(
      own_label, Range(0, size + 2), KOKKOS_LAMBDA(int64_t i) {
        seen(i) = i == 0 ? vector.size() : i == 1 ? vector.capacity() : vector(i - 2);
      });
  return to_host(seen);
}

std::vector<int64_t> elements_in_kernel(Vector::ref_type const& vector, int64_t size) {
  auto const seen = filled<int64_t>(size, -1);
  Kokkos::parallel_for(
      own_label, Range(0, size), KOKKOS_LAMBDA(int64_t i) { seen(i) = vector(i); });
  return to_host(seen);
}

TEST(AppendVector, TryPushStopsAtTheCapacityAndCountsTheRest) {
  Exec const exec;
  Vector vector(exec, "subject");
  vector.reserve(exec, 10);
  int64_t const capacity = vector.capacity();
  auto const accepted = push(vector.ref(), capacity + 90);
  EXPECT_EQ(vector.size(exec), capacity);
  EXPECT_EQ(vector.dropped(exec), 90);
  EXPECT_TRUE(same(in_order(to_host(vector.view(exec))), accepted));
  vector.clear(exec);
  EXPECT_EQ(vector.size(exec), 0);
  EXPECT_EQ(vector.dropped(exec), 0);
}

TEST(AppendVector, TryPushAtCapacityZeroRefusesAll) {
  Vector vector(Exec(), "subject");
  EXPECT_TRUE(same(push(vector.ref(), 100), {}));
  EXPECT_EQ(vector.size(Exec()), 0);
  EXPECT_EQ(vector.dropped(Exec()), 100);
}

TEST(AppendVector, RefusedPushesLeaveNoGapAfterGrowth) {
  Exec const exec;
  for (bool const by_emitting : {false, true}) {
    Vector vector(exec, "subject", 10);
    int64_t const capacity = vector.capacity();
    auto expected = push(vector.ref(), capacity + 90);
    if (by_emitting) {
      launch(exec, vector, Job({1}), 0, filled(1, 0));
    } else {
      vector.reserve(exec, 1000);
      push(vector.ref(), 1);
    }
    expected.push_back(0);
    EXPECT_TRUE(same(in_order(to_host(vector.view(exec))), in_order(expected)));
    EXPECT_EQ(vector.dropped(exec), 90);
  }
}

TEST(AppendVector, CountsThePushesOfARefTakenBeforeOtherCalls) {
  Exec const exec;
  Vector vector(exec, "subject", 10);
  auto const ref = vector.ref();
  launch(exec, vector, Job({2}), 0, filled(1, 0));
  push(ref, 3);
  EXPECT_EQ(vector.size(exec), 5);

  vector.clear(exec);
  auto expected = push(ref, 100);
  launch(exec, vector, Job({1}), 0, filled(1, 0));
  expected.push_back(0);
  EXPECT_TRUE(same(in_order(to_host(vector.view(exec))), in_order(expected)));
}

TEST(AppendVector, ARefTakenAfterAnyNumberOfClearsStartsFromEmpty) {
  Exec const exec;
  for (Policy const policy : all_policies) {
    for (int const clears : {1, 2, 3}) {
      Vector vector(exec, "subject");
      for (int k = 0; k < clears; ++k) {
        launch(exec, vector, Job({2, 3 + k}, Contract::at_most, policy), 0, filled(2, 0));
        EXPECT_EQ(vector.size(exec), 5 + k);
        for (int again = 0; again <= k; ++again) vector.clear(exec);
      }
      EXPECT_TRUE(same(push(vector.ref(), 2), {0, 1}));
      EXPECT_EQ(vector.size(exec), 2);
    }
  }
}

TEST(AppendVector, EmittingAndAskingTheSizeWaitsOnce) {
  BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();  // There, a call waits to learn its largest bound.
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Exec const exec;
  Vector vector(exec, "subject", 10);
  auto const runs = filled(2, 0);
  EXPECT_TRUE(waits(1, [&] {
    vector.clear(exec);
    launch(exec, vector, Job({2, 3}), 0, runs);
    EXPECT_EQ(vector.size(exec), 5);
  }));
}

// The host or another instance may read the View at once, so no copy may still be queued.
TEST(AppendVector, ViewWaitsForTheCopiesOfAGrowth) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  ScopedOverrides const overrides;
  overrides->teams = 1;
  overrides->stage_values = 8;
  Exec const exec;
  Checked<Vector> subject;
  auto const view_waits_after = [&](Action const& change) {
    change();
    return !observe([&] { subject->view(exec); }).fences.empty();
  };
  EXPECT_TRUE(view_waits_after([&] { subject.run(Job({5})); }));
  // Its last round does not grow, and the earlier values move after that.
  EXPECT_TRUE(view_waits_after([&] { subject.run(Job(std::vector<int>(5000, 1))); }));
  EXPECT_TRUE(view_waits_after([&] { subject->reserve(exec, 20000); }));
  EXPECT_TRUE(view_waits_after([&] { subject->shrink_to_fit(exec); }));
  EXPECT_TRUE(subject.is_right());
  EXPECT_TRUE(view_waits_after([&] { subject->resize(exec, 6000); }));
}

TEST(AppendVector, RefReadsWhatWasPushed) {
  Vector vector(Exec(), "subject", 100);
  int64_t const capacity = vector.capacity();
  push(vector.ref(), capacity + 5);
  auto expected = to_host(vector.view(Exec()));
  expected.insert(expected.begin(), {capacity, capacity});
  EXPECT_TRUE(same(read_in_kernel(vector.ref(), capacity), expected));
}

TEST(AppendVector, ViewsAndRefsKeepTheirMemory) {
  Checked<Vector> subject;
  ASSERT_TRUE(subject.emits(Job({3, 4})));
  auto const view = subject->view(Exec());
  auto const ref = subject->ref();
  auto const before = to_host(view);
  ASSERT_TRUE(subject.emits(Job(std::vector<int>(5000, 2))));
  *subject = Vector();
  Bellows::release_cache();
  EXPECT_TRUE(holds(view, before));
  EXPECT_TRUE(same(elements_in_kernel(ref, 7), before));
}

TEST(AppendVectorDeathTest, TheSizeOfARefFromBeforeAGrowth) {
  expect_abort(
      [] {
        Vector const vector(Exec(), "subject", 4);
        auto const ref = vector.ref();
        vector.reserve(Exec(), 1000);
        read_in_kernel(ref, 0);
      },
      "ref");
}

// Emits the two children of each value that the vector held at the start.
struct EmitChildren {
  Vector::ref_type parents;

  KOKKOS_FUNCTION void operator()(int64_t i, Vector::emitter_type& emit) const {
    emit(2 * parents(i) + 1);
    emit(2 * parents(i) + 2);
  }
};

TEST(AppendVector, EarlierContentsStayReadableWhileItGrows) {
  for_each_tuning([] {
    Exec const exec;
    int64_t const levels = sized(15, 11);
    Vector tree(exec, "subject", 1);
    push(tree.ref(), 1);
    for (int64_t level = 1, begin = 0; level < levels; ++level) {
      int64_t const end = tree.size(exec);
      Bellows::parallel_emit("children", Range(begin, end), tree, Bellows::at_most(2),
                             EmitChildren{tree.ref()});
      begin = end;
    }
    EXPECT_TRUE(same(in_order(to_host(tree.view(exec))),
                     tabulate((int64_t{1} << levels) - 1, [](int64_t i) { return i; })));
  });
}

// Asking an empty Temporary for its View throws on a CPU.
struct ThrowAtTheEnd {
  Bellows::Temporary<int*, Space> empty;

  KOKKOS_FUNCTION void operator()(int64_t i, Vector::emitter_type& emit) const {
    emit(i < 999 ? i : empty.view()(0));
  }
};

TEST(AppendVector, AFunctorThatThrowsLeavesLaterCallsWhole) {
  if (std::string(Exec::name()) != "Serial") GTEST_SKIP() << "only Serial lets an exception out";
  Vector const first(Exec(), "subject", 1000);
  EXPECT_TRUE(throws_error([&] {
    Bellows::parallel_emit("throws", Range(0, 1000), first, Bellows::at_most(1), ThrowAtTheEnd{});
  }));
  EXPECT_TRUE(Checked<Vector>(1000).emits(Job(std::vector<int>(1000, 1))));
}

TEST(AppendVector, ReserveClearAndRefDoNotWaitWhenNothingGrows) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Exec const exec;
  Vector vector(exec, "subject", 100);
  EXPECT_TRUE(waits(0, [&] {
    vector.clear(exec);
    vector.reserve(exec, 50);
    static_cast<void>(vector.ref());
  }));
}

TEST(AppendVector, DivergentPushesLoseNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    int64_t const every = 1 + seed % 5;
    int64_t const pushes = 1 + scramble_below(seed, 2000);
    Vector vector(exec, "subject", scramble_below(~seed, 2000));
    auto const accepted = push(vector.ref(), pushes * every, every, exec);
    EXPECT_EQ(length(accepted), std::min(pushes, vector.capacity()));
    EXPECT_EQ(vector.dropped(exec), pushes - length(accepted));
    EXPECT_TRUE(same(in_order(to_host(vector.view(exec), exec)), accepted));
  });
}

template <class T>
class AppendVectorOf : public testing::Test {};
TYPED_TEST_SUITE(AppendVectorOf, ElementTypes, );

TYPED_TEST(AppendVectorOf, KeepsElementsIntactThroughGrowth) {
  using Container = Bellows::AppendVector<TypeParam, Space>;
  for_each_tuning([] {
    Container vector(Exec(), "subject");
    emit_elements(vector, 0, 1000);
    emit_elements(vector, 1000, 2000);
    auto const view = vector.view(Exec());
    EXPECT_TRUE(is_aligned(view.data()));
    EXPECT_TRUE(same(in_order(to_host(view)), in_order(emitted_elements<TypeParam>(2000))));
  });
}

TEST(AppendVectorDeathTest, PushThroughARefFromBeforeAGrowth) {
  expect_abort(
      [] {
        Vector vector(Exec(), "subject", 10);
        auto const stale = vector.ref();
        vector.reserve(Exec(), 10000);
        push(stale, 1);
      },
      "from before its container grew");
}

TEST(AppendVectorDeathTest, PushThroughARefFromBeforeAGrowthAndAClear) {
  expect_abort(
      [] {
        Vector vector(Exec(), "subject", 1);
        auto const stale = vector.ref();
        launch(Exec(), vector, Job({5}), 0, filled(1, 0));
        vector.clear(Exec());
        push(stale, 1);
      },
      "from before its container grew");
}

TEST(AppendVectorDeathTest, PushThroughADefaultConstructedRef) {
  expect_abort([] { push(Vector::ref_type(), 1); }, "default-constructed");
}

}  // namespace
}  // namespace BellowsTest::AppendVectorTests
