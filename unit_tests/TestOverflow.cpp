// An overflow that grows while the kernel runs: when that works, how it fails, and what it keeps.
#include <Bellows_Temporary.hpp>

#include <atomic>
#include <cstdlib>
#include <iostream>

#include "Checked.hpp"
#include "Observe.hpp"

namespace BellowsTest::OverflowTests {
namespace {

constexpr int64_t millisecond = 1'000'000;

// The standing part is as small as the backend allows.
class Overflow : public testing::Test {
 protected:
  void SetUp() override {
    BELLOWS_SKIP_IF_OVERFLOW_IS_FIXED();
    overrides->overflow_budget = 256;
    Bellows::release_cache();
  }
  void TearDown() override { Bellows::Impl::mapping_has_failed = false; }

  ScopedOverrides overrides;
};

template <class Container>
class OverflowOf : public Overflow {};
using Containers = testing::Types<Vector, Ragged, Map>;
TYPED_TEST_SUITE(OverflowOf, Containers, );

// Neighbouring items, which run at once, emit more than the standing part holds.
Job burst(Policy policy = Policy::range) {
  int const each = emulated ? 3000 : on_host ? 20000 : 30000;
  Job job(std::vector<int>(74, 1), Contract::none, policy);
  std::fill_n(job.counts.begin() + 3, 16, each);
  job.may_run_out = true;
  return job;
}

TYPED_TEST(OverflowOf, GrowsUnderEveryPolicy) {
  for (Policy const policy : sample(all_policies, 2)) {
    Bellows::release_cache();
    EXPECT_TRUE(Checked<TypeParam>().emits(burst(policy)));
  }
}

TYPED_TEST(OverflowOf, GrowsThoughAnswersAreLate) {
  this->overrides->answer_nanoseconds = 3 * millisecond;
  EXPECT_TRUE(Checked<TypeParam>().emits(burst()));
}

// Kokkos fences after each kernel for such a tool, before the launch returns.
TYPED_TEST(OverflowOf, GrowsUnderAToolThatSeesItsMemory) {
  Checked<TypeParam> subject;
  Observed const observed = observe([&] { subject.run(burst()); });
  EXPECT_TRUE(subject.is_right());
  auto const& labels = observed.allocations;
  EXPECT_GT(std::count(labels.begin(), labels.end(), "subject::overflow"), 2);
}

TYPED_TEST(OverflowOf, ThrowsIfNoAnswerComesAndThenStaysFixed) {
  if (on_host) GTEST_SKIP() << "a host's threads wait for no answer";
  for (Policy const policy : {Policy::range, Policy::teams}) {
    Bellows::Impl::mapping_has_failed = false;
    Bellows::release_cache();
    Checked<TypeParam> subject;
    EXPECT_TRUE(subject.emits(Job({1, 2})));
    ScopedOverrides const never;
    never->answer_nanoseconds = 1'000'000 * millisecond;
    never->patience = 20 * millisecond;
    Job const job = burst(policy);
    EXPECT_TRUE(throws_error([&] { subject.run(job); }, {"subject", "in time", "reserve"}));
    EXPECT_TRUE(overflow_is_fixed());
    EXPECT_TRUE(subject.recovers(job));
  }
}

TYPED_TEST(OverflowOf, ThrowsIfThereIsNoMemory) {
  for (Policy const policy : {Policy::range, Policy::teams}) {
    Bellows::release_cache();
    Checked<TypeParam> subject;
    Job const job = burst(policy);
    EXPECT_TRUE(subject.emits(Job(std::vector<int>(74), Contract::none, policy)));
    {
      ScopedOverrides const scarce;
      scarce->before_allocation = [](std::string const& label, int64_t /*bytes*/) {
        if (label == "subject::overflow") throw std::bad_alloc();
      };
      EXPECT_TRUE(throws_error([&] { subject.run(job); }, {"subject", "no memory", "reserve"}));
    }
    EXPECT_FALSE(overflow_is_fixed());
    EXPECT_TRUE(subject.recovers(job));
  }
}

TEST_F(Overflow, KeepsAContractInTheCallThatFindsNoAddresses) {
  if (!emulated) GTEST_SKIP() << "only the emulated GPU can refuse its addresses";
  Job job = burst();
  job.contract = Contract::at_most;
  refuse_addresses([&] { EXPECT_TRUE(Checked<Vector>().emits(job)); });
  EXPECT_TRUE(overflow_is_fixed());
}

struct EmitTriples {
  KOKKOS_FUNCTION void operator()(
      int64_t i, Bellows::AppendVector<TwelveBytes, Space>::emitter_type& emit) const {
    emit(TwelveBytes(i));
  }
};

// Some of these lie across the ends of a host's segments.
TEST_F(Overflow, KeepsValuesWhoseSizeIsNoPowerOfTwo) {
  int64_t const n = emulated ? 3000 : 150000;
  auto const expected = tabulate(n, [](int64_t i) { return TwelveBytes(i); });
  Bellows::AppendVector<TwelveBytes, Space> const unordered(Exec(), "subject");
  Bellows::parallel_emit("subject", Range(0, n), unordered, EmitTriples{});
  EXPECT_TRUE(same(in_order(to_host(unordered.view(Exec()))), expected));
  Bellows::AppendVector<TwelveBytes, Space> const ordered(Exec(), "subject");
  Bellows::parallel_emit("subject", Range(0, n), ordered, Bellows::in_order, EmitTriples{});
  EXPECT_TRUE(holds(ordered.view(Exec()), expected));
}

// ---- What other threads do meanwhile

void grow_beside(int others, std::function<void(Exec const&)> const& activity) {
  if (options().one_thread) GTEST_SKIP() << "needs several host threads";
  std::vector<Exec> const instances = tabulate(others + 1, [](int64_t) { return new_instance(); });
  std::atomic<bool> done{false};
  run_side_by_side(others + 1, [&](int k) {
    while (k > 0 && !done) activity(instances[k]);
    for (int round = 0; k == 0 && round < (on_host || emulated ? 1 : 4); ++round) {
      Bellows::release_cache();
      EXPECT_NO_THROW(EXPECT_TRUE(Checked<Vector>(0, instances[0]).emits(burst())));
    }
    done = true;
  });
}

TEST_F(Overflow, GrowsWhileOthersAllocateAndFree) {
  grow_beside(4, [](Exec const& /*exec*/) { uninitialised<char*>(100000); });
}

TEST_F(Overflow, GrowsWhileAnotherCopiesToTheHost) {
  auto const values = filled(100000, 7);
  grow_beside(1, [&](Exec const& exec) { EXPECT_EQ(to_host(values, exec).back(), 7); });
}

// No other test launches this, so CUDA loads it now, and has to enlarge its threads' stacks.
struct UseTheStack {
  View<int*> sum;
  int length;

  KOKKOS_FUNCTION void operator()(int64_t /*i*/) const {
    int volatile numbers[2000];
    for (int k = 0; k < length; ++k) numbers[k] = k;
    sum(0) += numbers[length - 1];
  }
};

TEST_F(Overflow, GrowsWhileAnotherFillsTheLaunchQueueWithANewKernel) {
  UseTheStack const kernel{filled(1, 0), 2};
  int const launches = on_host || emulated ? 10 : 3000;
  grow_beside(1, [&](Exec const& exec) {
    for (int k = 0; k < launches; ++k) Kokkos::parallel_for(own_label, Range(exec, 0, 1), kernel);
    exec.fence();
  });
  EXPECT_EQ(to_host(kernel.sum).front() % launches, 0);
}

// ---- Between calls

int64_t idle_bytes() { return Bellows::cache_statistics().bytes_idle; }

TEST_F(Overflow, IsPartOfTheCache) {
  overrides->overflow_budget.reset();
  Job const job = burst();
  ASSERT_TRUE(Checked<Vector>().emits(job));
  EXPECT_GT(idle_bytes(), 8 * 16 * job.counts[3]);
  Checked<Vector> second;
  auto const labels = observe([&] { second.run(job); }).allocations;
  EXPECT_EQ(std::count(labels.begin(), labels.end(), "subject::overflow"), 0);
  Bellows::release_cache();
  EXPECT_EQ(idle_bytes(), 0);
}

TEST_F(Overflow, GivesBackTheMemoryOfOneBurst) {
  constexpr int values = 1 << 20;
  Vector vector(Exec(), "subject");
  Job small({1}, Contract::none);
  launch(Exec(), vector, small, 0, filled(1, 0));
  int64_t const before = idle_bytes();
  launch(Exec(), vector, Job({values}, Contract::none), 0, filled(1, 0));
  EXPECT_GE(idle_bytes(), 8 * values);
  for (int call = 0; call < 3 * Bellows::Impl::first_overflow_period; ++call) {
    launch(Exec(), vector, small, 0, filled(1, 0));
  }
  EXPECT_LE(idle_bytes(), before + Bellows::Impl::small_overflow_bytes);
}

// The pool's period grows until it holds a whole turn of the loop.
TEST_F(Overflow, KeepsTheMemoryOfABurstThatRecurs) {
  using Bellows::Impl::SegmentedMemory;
  constexpr int64_t bytes = 8 * Bellows::Impl::small_overflow_bytes;
  auto const borrow = [] {
    return Bellows::Impl::OverflowPool::instance().take<SegmentedMemory>(
        0, [](auto const&) { return true; }, [] { return std::make_unique<SegmentedMemory>(64); });
  };
  std::vector<bool> kept;
  for (int turn = 0; turn < 12; ++turn) {
    {
      auto const memory = borrow();
      kept.push_back(memory->bytes() >= bytes);
      ASSERT_TRUE(memory->extend(bytes));
      memory.note_need(bytes);
    }
    for (int call = 0; call < 3 * Bellows::Impl::first_overflow_period; ++call) borrow();
  }
  EXPECT_FALSE(kept[1]);
  EXPECT_EQ(std::count(kept.begin() + 6, kept.end(), false), 0);
}

// The variable is read once, so this needs a new process.
TEST(OverflowDeathTest, ASizeThatIsNoPositiveNumber) {
  for (std::string const size : {"0", "1.5", "128M"}) {
    auto const ask = [&] {
      setenv("BELLOWS_OVERFLOW_MIB", size.c_str(), 1);
      if (throws_error([] { overflow_is_fixed(); }, {"BELLOWS_OVERFLOW_MIB", size}))
        std::cerr << "refused";
      std::_Exit(1);
    };
    expect_abort(ask, "refused");
  }
}

// ---- Scarce memory

// Each call adds a little, until no allocation may be larger.
TYPED_TEST(OverflowOf, EndsSoonWhenMemoryRunsOut) {
  for (int64_t const cap : sample({100000, 170000, 290000, 410000}, 2)) {
    TypeParam container(Exec(), "subject");
    int64_t moved_bytes = 0;
    ScopedOverrides const scarce;
    scarce->before_allocation = [&](std::string const& label, int64_t bytes) {
      if (label != "subject") return;
      if (bytes > cap) throw std::bad_alloc();
      moved_bytes += bytes;
    };
    Job const job({100, 100}, Contract::none);
    EXPECT_TRUE(throws_error(
        [&] {
          for (int64_t item = 0;; item += 2) launch(Exec(), container, job, item, filled(2, 0));
        },
        {"subject"}));
    EXPECT_GT(moved_bytes, cap / 2);
    EXPECT_LT(moved_bytes, 10 * cap);
  }
}

}  // namespace
}  // namespace BellowsTest::OverflowTests
