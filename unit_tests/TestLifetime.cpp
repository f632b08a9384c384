// Bellows among several host threads, and at the end of a program, a thread and an instance.
#include <Bellows_AccumulateMap.hpp>
#include <Bellows_AppendVector.hpp>
#include <Bellows_LockArray.hpp>
#include <Bellows_Offsets.hpp>
#include <Bellows_Parallel.hpp>

#include <cstdlib>
#include <iostream>
#include <thread>

#include "Support.hpp"

namespace BellowsTest::LifetimeTests {
namespace {

using Ints = Bellows::Temporary<int*, Space>;

// Takes blocks from the cache, launches kernels and reads a result.
bool works(Exec const& exec = {}) {
  Ints const offsets(exec, "subject", 30001);
  auto const counts = filled(30000, 2, exec);
  return Bellows::offsets_from_counts(exec, counts, offsets.view()).get(exec) == 60000;
}

bool cache_is_empty() {
  auto const statistics = Bellows::cache_statistics();
  return statistics.bytes_idle == 0 && statistics.bytes_in_use == 0;
}

void require(bool condition) {
  if (!condition) std::_Exit(1);
}

void finalize() {
  Kokkos::finalize();
  Bellows::release_cache();
  require(cache_is_empty());
}

// Each of these runs in a new process, where the cache does not exist yet. std::exit skips the
// ScopeGuard of `main`.

void finalize_from_atexit() {
  require(std::atexit(finalize) == 0);
  require(works());
  std::exit(0);
}

void finalize_from_a_static_guard() {
  struct Guard {
    ~Guard() { finalize(); }
  };
  struct Owner {
    ~Owner() { require(works()); }
    Ints held;
  };
  static Guard const guard;
  static Owner owner;
  owner.held = Ints(Exec(), "subject", 1000);
  require(works());
  std::exit(0);
}

void work_in_a_hook_after_the_caches() {
  Kokkos::push_finalize_hook([] { require(works()); });
  require(works());
  finalize();
  std::exit(0);
}

// Kokkos may warn as it starts, but nothing may be printed after that.
void expect_clean_exit(void (*program)()) {
  EXPECT_EXIT((std::cerr << "started", program()), testing::ExitedWithCode(0), "started$");
}

TEST(LifetimeDeathTest, FinalizeFromAtexit) { expect_clean_exit(finalize_from_atexit); }

TEST(LifetimeDeathTest, FinalizeFromAStaticGuardAfterAStaticUser) {
  expect_clean_exit(finalize_from_a_static_guard);
}

TEST(LifetimeDeathTest, AFinalizeHookMayUseBellows) {
  expect_clean_exit(work_in_a_hook_after_the_caches);
}

TEST(Lifetime, BlocksOutliveTheThreadsThatTookThem) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  if (options().one_thread) GTEST_SKIP() << "this needs more host threads";
  Exec const exec = new_instance();
  Ints kept;
  std::thread([&] {
    kept = Ints(exec, "subject", Bellows::zeroed, 1000);
    EXPECT_TRUE(works(exec));
  }).join();
  int64_t const misses = Bellows::cache_statistics().misses;
  for (int k = 0; k < 5; ++k) std::thread([&] { EXPECT_TRUE(works(exec)); }).join();
  EXPECT_EQ(Bellows::cache_statistics().misses, misses);
  EXPECT_TRUE(holds(kept.view(), std::vector<int>(1000, 0), exec));
}

using Vector = Bellows::AppendVector<int, Space>;
using Map = Bellows::AccumulateMap<int, int, Bellows::Op::Sum, Space>;
constexpr int num_keys = 7;

// Adds each item, by way of a slot, to a vector, a map and a count under a lock.
struct UseRefs {
  Bellows::ThreadSlot<int*> slot;
  Vector::ref_type vector;
  Map::ref_type map;
  Bellows::LockArrayRef<Space> locks;
  View<int*> accepted;

  KOKKOS_FUNCTION void operator()(int64_t i, Bellows::Scratch<Exec>& scratch) const {
    auto const own = scratch[slot];
    own(0) = static_cast<int>(i);
    if (!vector.try_push(own(0)) || !map.try_upsert(own(0) % num_keys, 1)) return;
    Bellows::critical_section(locks, 0, [&] { ++accepted(0); });
  }
};

TEST(Lifetime, ThreadsShareRefsAndAPlan) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  constexpr int num_threads = 3;
  int const each = num_keys * static_cast<int>(sized(2000, 20));
  int const n = num_threads * each;
  Exec const exec;
  Vector const vector(exec, "vector", n);
  Map const map(exec, "map", num_keys);
  Bellows::ScratchPlan plan;
  UseRefs const use{plan.per_thread<int*>(1), vector.ref(), map.ref(),
                    Bellows::LockArray<Space>(exec, "locks", 1).ref(), filled(1, 0)};
  exec.fence();
  auto const instances = tabulate(num_threads, [](int64_t) { return new_instance(); });
  run_side_by_side(num_threads, [&](int k) {
    Bellows::parallel_for(own_label, Range(instances[k], k * each, (k + 1) * each), plan, use);
    EXPECT_GE(Bellows::cache_statistics().bytes_in_use, 0);
    instances[k].fence();
  });
  EXPECT_TRUE(same(in_order(to_host(vector.view(exec))),
                   tabulate(n, [](int64_t i) { return static_cast<int>(i); })));
  EXPECT_TRUE(holds(map.extract(exec).values, std::vector<int>(num_keys, n / num_keys)));
  EXPECT_TRUE(holds(use.accepted, std::vector<int>{n}));
}

// A new instance may get the id of a destroyed one, and with it blocks that had kernels queued.
TEST(Lifetime, BlocksOutliveTheirInstances) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  auto const counts = filled(1000, 2);
  Bellows::Count<Space> total;
  for (int round = 0; round < 4; ++round) {
    {
      Exec const doomed = new_instance();
      Ints const offsets(doomed, "subject", 1001);
      keep_busy(doomed, 1);
      total = Bellows::offsets_from_counts(doomed, counts, offsets.view());
    }
    Exec const next = new_instance();
    Ints const zeros(next, "subject", Bellows::zeroed, 1001);
    Kokkos::fence();
    EXPECT_TRUE(holds(zeros.view(), std::vector<int>(1001, 0), next));
    EXPECT_EQ(total.get(next), 2000);
  }
}

}  // namespace
}  // namespace BellowsTest::LifetimeTests
