// An item of parallel_emit runs once, in the order of a plain loop, and sees what it would there.
#include <Bellows_PaddedArray.hpp>
#include <Kokkos_Random.hpp>

#include <numeric>

#include "Checked.hpp"
#include "Observe.hpp"

namespace BellowsTest::RunsOnceTests {
namespace {

using Bellows::into, Bellows::parallel_emit;
using Emit = Vector::emitter_type;
using Padded = Bellows::PaddedArray<int64_t, Space>;
using Numbers = std::vector<int64_t>;

Numbers first_numbers(int64_t n) {
  return tabulate(n, [](int64_t i) { return i; });
}

class RunsOnce : public testing::Test {
  void SetUp() override { BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED(); }
};
using RunsOnceDeathTest = RunsOnce;

// A Poisson number with mean 2.4, by multiplying uniform numbers. It advances the state.
KOKKOS_FUNCTION int draw_children(std::uint64_t& state) {
  constexpr std::uint64_t limit = 389630691;  // 2^32 exp(-2.4)
  int children = -1;
  for (std::uint64_t product = 1ULL << 32U; product > limit; ++children) {
    state = scramble(state);
    product = product * (state >> 33U) >> 31U;
  }
  return children;
}

struct Collide {
  View<std::uint64_t*> states;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& bear, Emit& bear_in_order) const {
    for (int k = draw_children(states(i)); k > 0; --k) {
      bear(code_of(i, k));
      bear_in_order(code_of(i, k));
    }
  }
};

TEST_F(RunsOnce, ThoughItDrawsItsCountAndChangesItsParticle) {
  for_each_tuning([] {
    int64_t const n = sized(400000, 3000);
    auto states = tabulate(n, [](int64_t i) { return scramble(i); });
    Collide const collide{to_device(states)};
    Numbers expected;
    for (int64_t i = 0; i < n; ++i) {
      for (int k = draw_children(states[i]); k > 0; --k) expected.push_back(code_of(i, k));
    }
    Vector const born(Exec(), "born");
    Vector const listed(Exec(), "listed");
    parallel_emit("collide", Range(0, n), into(born), into(listed, Bellows::in_order), collide);
    EXPECT_TRUE(holds(collide.states, states));
    EXPECT_TRUE(holds(listed.view(Exec()), expected));
    EXPECT_TRUE(same(in_order(to_host(born.view(Exec()))), in_order(expected)));
  });
}

TEST_F(RunsOnce, UnderRepeatableToo) {
  Checked<Vector> subject;
  EXPECT_TRUE(subject.emits(Job(std::vector<int>(sized(100000, 500), 40), Contract::repeatable)));
  EXPECT_TRUE(subject.ran_between(1, 1));
}

// ---- Order

template <class Pool>
struct DrawFromPool {
  Pool pool;
  View<int64_t*> draws;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    auto generator = pool.get_state();
    draws(i) = generator.rand64();
    pool.free_state(generator);
  }
  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit) const {
    (*this)(i);
    for (int64_t k = 0; k < i % 5; ++k) emit(k);
  }
};

template <class On>
void expect_the_draws_of_a_plain_loop() {
  if constexpr (std::is_same_v<typename On::memory_space, Kokkos::HostSpace>) {
    using Pool = Kokkos::Random_XorShift64_Pool<On>;
    int64_t const n = 100000;
    DrawFromPool<Pool> const plain{Pool(7), filled<int64_t>(n, 0)};
    Kokkos::parallel_for(own_label, Range(0, n), plain);
    for (int64_t const budget : {256, 8 << 20}) {
      ScopedOverrides const overrides;
      overrides->overflow_budget = budget;
      DrawFromPool<Pool> const emitting{Pool(7), filled<int64_t>(n, 0)};
      parallel_emit("draw", Range(0, n), Vector(Exec(), "subject"), emitting);
      EXPECT_TRUE(holds(emitting.draws, to_host(plain.draws)));
    }
  }
}

TEST_F(RunsOnce, InTheOrderOfAPlainLoopOnOneThread) {
  if (Exec().concurrency() > 1) GTEST_SKIP() << "needs a backend of one thread";
  expect_the_draws_of_a_plain_loop<Exec>();
}

#if KOKKOS_VERSION >= 30600
using FirstLargest = Kokkos::MaxFirstLoc<int, int64_t, Kokkos::HostSpace>;

struct FindTheStep {
  int64_t step;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit, FirstLargest::value_type& best) const {
    int const value = i < step ? 1 : 5;
    emit(i);
    if (value > best.val) best = {value, i};
  }
};

TEST_F(RunsOnce, SoThatATieGoesToTheFirstItem) {
  for_each_tuning([] {
    int64_t const n = sized(100000, 10000);
    FirstLargest::value_type best{};
    parallel_emit("ties", Range(0, n), into(Vector(Exec(), "subject")), into(FirstLargest(best)),
                  FindTheStep{3 * n / 10});
    EXPECT_EQ(best.loc, 3 * n / 10);
  });
}
#endif

// ---- A ref of the vector that is being filled

struct EmitOrPush {
  Vector::ref_type ref;
  View<int*> accepted;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit) const {
    if (i % 2 == 0) emit(i);
    accepted(i) = i % 2 == 0 || ref.try_push(i) ? 1 : 0;
  }
};

TEST_F(RunsOnce, BesideARefThatPushes) {
  for_each_tuning([] {
    for (int64_t const room : {1500, 20000}) {
      int64_t const n = 12000;
      Vector const vector(Exec(), "subject", room);
      EmitOrPush const f{vector.ref(), filled(n, 0)};
      parallel_emit("mixed", Range(0, n), vector, f);
      Numbers expected;
      auto const accepted = to_host(f.accepted);
      for (int64_t i = 0; i < n; ++i) {
        if (accepted[i] != 0) expected.push_back(i);
      }
      EXPECT_TRUE(same(in_order(to_host(vector.view(Exec()))), expected));
      EXPECT_EQ(vector.dropped(Exec()), n - length(expected));
      EXPECT_EQ(length(expected) == n, room > n);
    }
  });
}

TEST_F(RunsOnceDeathTest, ARefPushesIntoAnOrder) {
  expect_abort(
      [] {
        Vector const vector(Exec(), "subject", 1500);
        parallel_emit("mixed", Range(0, 12000), into(vector, Bellows::in_order),
                      EmitOrPush{vector.ref(), filled(12000, 0)});
      },
      "in_order");
}

// ---- Refilling

struct SplitOld {
  View<int64_t const*> old;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit) const {
    emit(2 * old(i));
    emit(2 * old(i) + 1);
  }
};

template <class... Order>
void expect_to_refill_from_a_view(Order... order) {
  for (int64_t const capacity : {5000, 20000}) {
    Vector const vector(Exec(), "subject", capacity);
    vector.resize(Exec(), 5000, 0);
    assign(vector.view(Exec()), first_numbers(5000));
    SplitOld const split{vector.view(Exec())};
    vector.clear(Exec());
    parallel_emit("split", Range(0, 5000), into(vector, order...), split);
    EXPECT_TRUE(same(in_order(to_host(vector.view(Exec()))), first_numbers(10000)));
    EXPECT_EQ(vector.view(Exec()).data() == split.old.data(), capacity >= 10000);
  }
}

TEST_F(RunsOnce, AndSeesAVectorAsItWasBeforeAClear) {
  for_each_tuning([] {
    expect_to_refill_from_a_view();
    expect_to_refill_from_a_view(Bellows::in_order);
  });
}

struct PushOld {
  View<int64_t const*> old;
  Vector::ref_type vector;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& /*emit*/) const {
    static_cast<void>(vector.try_push(old(i)));
  }
};

TEST_F(RunsOnce, AndThrowsIfARefOverwritesWhatItReadsFromBeforeAClear) {
  Vector const vector(Exec(), "subject");
  vector.resize(Exec(), 1, 7);
  PushOld const push{vector.view(Exec()), vector.ref()};
  vector.clear(Exec());
  EXPECT_TRUE(throws_error([&] { parallel_emit("push", Range(0, 1), vector, push); },
                           {"subject", "before a clear"}));
}

// Row i gets the values of row `last - i`, each `times` times.
struct MirrorRows {
  Padded::ref_type old;
  int64_t last;
  int times;

  KOKKOS_FUNCTION void operator()(int64_t i, Padded::emitter_type& emit) const {
    if (times == 0) return emit(i);
    auto const row = old.row(last - i);
    for (int k = 0; k < times * row.extent_int(0); ++k) emit(row(k / times));
  }
};

Numbers column_of(Padded const& padded, int column) {
  auto const values = filled<int64_t>(padded.num_rows(), -1);
  auto const rows = padded.ref();
  Kokkos::parallel_for(
      own_label, Range(0, padded.num_rows()),
      KOKKOS_LAMBDA(int64_t row) { values(row) = rows.row(row)(column); });
  return to_host(values);
}

TEST_F(RunsOnce, AndSeesPaddedRowsAsTheyWereBeforeAClear) {
  for (int64_t const n : {2, 5000}) {
    for (int const times : {1, 30}) {
      Padded const padded(Exec(), "subject", n, 4);
      parallel_emit("number", Range(0, n), padded, MirrorRows{{}, 0, 0});
      MirrorRows const mirror{padded.ref(), n - 1, times};
      padded.clear(Exec());
      parallel_emit("mirror", Range(0, n), padded, mirror);
      Numbers const mirrored = tabulate(n, [&](int64_t i) { return n - 1 - i; });
      EXPECT_TRUE(holds(padded.lengths(), std::vector<int>(n, times)));
      EXPECT_TRUE(same(column_of(padded, 0), mirrored));
      EXPECT_TRUE(same(column_of(padded, times - 1), mirrored));
    }
  }
}

// ---- Inserting several elements at once

struct AddNeighbours {
  View<int64_t*> firsts;

  KOKKOS_FUNCTION void operator()(int64_t i, Vector::inserter_type& insert) const {
    firsts(i) = insert.add(i % 4);
    for (int64_t k = 0; k < i % 4; ++k) insert[firsts(i) + k] = code_of(i, k);
  }
};

TEST_F(RunsOnce, AndFillsTheNeighbouringElementsThatItAdds) {
  for_each_tuning([] {
    int64_t const n = sized(200000, 4000);
    Vector const vector(Exec(), "subject", 101);
    AddNeighbours const f{filled<int64_t>(n, -1)};
    parallel_emit("add", Range(0, n), Bellows::insert_into(vector), f);
    Numbers expected(n / 4 * 6, -1);
    auto const firsts = to_host(f.firsts);
    for (int64_t i = 0; i < n; ++i) {
      for (int64_t k = 0; k < i % 4; ++k) expected.at(firsts[i] + k) = code_of(i, k);
    }
    EXPECT_TRUE(holds(vector.view(Exec()), expected));
  });
}

struct AddForTheTeam {
  int count;

  KOKKOS_FUNCTION void operator()(Member const& team, Vector::inserter_type& insert) const {
    int64_t first = 0;
    Kokkos::single(
        Kokkos::PerTeam(team), [&](int64_t& added) { added = insert.add(count); }, first);
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count),
                         [&](int k) { insert[first + k] = k; });
  }
};

TEST_F(RunsOnce, AndFillsAsATeamWhatOneThreadAddsUnlessThereIsNoMemory) {
  int const n = static_cast<int>(sized(3000000, 300000));
  Vector const vector(Exec(), "subject");
  auto const add = [&] {
    parallel_emit("add", Teams(1, team_size_near(8)), Bellows::insert_into(vector),
                  AddForTheTeam{n});
  };
  {
    TinyFixedOverflow const overflow;
    EXPECT_TRUE(throws_error(add, {"subject", "reserve"}));
  }
  add();
  EXPECT_TRUE(holds(vector.view(Exec()), first_numbers(n)));
}

// ---- Beside an output that makes the host wait

struct ListAndCount {
  int each;

  KOKKOS_FUNCTION void operator()(int64_t i, Emit& emit, int64_t& runs) const {
    for (int k = 0; k < each; ++k) emit(each * i + k);
    ++runs;
  }
};

TEST_F(RunsOnce, InOrderWithinACapacityThatJustSuffices) {
  for_each_tuning([] {
    for (int const each : {1, 141}) {
      int64_t const n = 700;
      Vector const vector(Exec(), "subject", each * n);
      int64_t runs = 0;
      parallel_emit("list", Range(0, n), into(vector, Bellows::within_capacity, Bellows::in_order),
                    into(Kokkos::Sum<int64_t, Kokkos::HostSpace>(runs)), ListAndCount{each});
      EXPECT_EQ(runs, n);
      EXPECT_TRUE(holds(vector.view(Exec()), first_numbers(each * n)));
    }
  });
}

// ---- The stack and the workspace

#ifdef BELLOWS_TEST_RECURSION
// Emits the numbers of a binary tree's nodes, of which the root has number 1.
template <class Emitter>  // NOLINTNEXTLINE(misc-no-recursion)
KOKKOS_FUNCTION void descend(int64_t node, int depth, Emitter& emit) {
  if (depth > 1) descend(2 * node, depth - 1, emit);
  emit(node - 1);
  if (depth > 1) descend(2 * node + 1, depth - 1, emit);
}

struct Descend {
  int depth;

  template <class Emitter>
  KOKKOS_FUNCTION void operator()(int64_t /*i*/, Emitter& emit) const {
    descend(1, depth, emit);
  }
};

// CUDA's default stack has room for these depths. Before Kokkos 5, the kernel takes more of it.
TEST_F(RunsOnce, ThoughItRecurses) {
  auto const descend_into = [](auto const& output, int depth) {
    if (!on_host && !emulated && KOKKOS_VERSION < 50000) depth /= 2;
    parallel_emit("descend", Range(0, 1), output, Descend{depth});
    return first_numbers((1 << depth) - 1);
  };
  Vector const vector(Exec(), "subject");
  Numbers nodes = descend_into(vector, 16);
  EXPECT_TRUE(same(in_order(to_host(vector.view(Exec()))), nodes));

  vector.clear(Exec());
  nodes = descend_into(Bellows::insert_into(vector), 14);
  EXPECT_TRUE(same(in_order(to_host(vector.view(Exec()))), nodes));

  Ragged const ragged(Exec(), "subject");
  nodes = descend_into(ragged, 14);
  EXPECT_TRUE(same(in_order(to_host(ragged.entries())), nodes));

  Bellows::AccumulateMap<int64_t, void, Bellows::Op::Sum, Space> const set(Exec(), "subject");
  nodes = descend_into(set, 14);
  EXPECT_TRUE(same(in_order(to_host(set.extract(Exec()).keys)), nodes));
}
#endif

struct ThreeInEach {
  KOKKOS_FUNCTION int64_t operator()(int64_t /*i*/) const { return 3; }
  KOKKOS_FUNCTION void operator()(int64_t i, int64_t /*j*/, Padded::emitter_type& emit) const {
    emit(i);
  }
};

TEST_F(RunsOnce, WithAWorkspaceThatFollowsTheCallAndNotTheArray) {
  auto const workspace = [](int64_t rows) {
    Padded const padded(Exec(), "subject", rows, 100);
    auto const few = Bellows::segments(Range(0, 100), ThreeInEach{});
    int64_t const bytes =
        observe_cold([&] { parallel_emit("few", few, padded, ThreeInEach{}); }).peak_bytes;
    EXPECT_TRUE(same(column_of(padded, 2), first_numbers(100)));
    return bytes;
  };
  EXPECT_LE(workspace(sized(445000, 50000)), workspace(5000));
}

}  // namespace
}  // namespace BellowsTest::RunsOnceTests
