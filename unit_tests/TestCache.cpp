// How many instances the cache of temporaries serves, and that it leaves a block alone while a
// graph or another instance may use it.
#include <Bellows_Ranges.hpp>
#include <Bellows_Select.hpp>
#include <Bellows_Temporary.hpp>

#include <new>

#include "Observe.hpp"
#include "Replay.hpp"

namespace BellowsTest::CacheTests {
namespace {

// The misses of one request from each of `count` instances in turn. Blocks are plain Views, and
// instances are numbers, so this needs no backend that has many.
int misses_of_a_lap(std::uint32_t count) {
  using Block = Bellows::Impl::Block<Kokkos::HostSpace>;
  auto& cache = Bellows::Impl::Cache::instance();
  int misses = 0;
  for (std::uint32_t id = 0; id < count; ++id) {
    if (cache.take<Block>({~id}, 8).data() != nullptr) continue;
    cache.keep({~id}, Block("subject", 1), 8);
    ++misses;
  }
  return misses;
}

TEST(Cache, FollowsALoopOverManyInstancesButStaysBounded) {
  for (std::uint32_t const instances : {8, 16, 64, 65}) {
    SCOPED_TRACE(std::to_string(instances) + " instances");
    Bellows::release_cache();
    misses_of_a_lap(instances);
    EXPECT_LE(Bellows::cache_statistics().bytes_idle, 8 * 8) << "before any has come back";
    misses_of_a_lap(instances);
    EXPECT_EQ(misses_of_a_lap(instances), instances <= 64 ? 0 : 65);
    EXPECT_LE(Bellows::cache_statistics().bytes_idle, 64 * 8);
  }
}

using Ints = Bellows::Temporary<int*, Space>;

int* block_of(int64_t n, Exec const& exec = {}) { return Ints(exec, "subject", n).data(); }

// The cache takes the calls of `action` to be captured, on any backend.
void capture(std::uint64_t number, Action const& action) {
  ScopedOverrides const overrides;
  overrides->capture = number;
  action();
}

// All that frees an idle block of 1,000 ints, other than release_cache.
void press_on_the_cache(Exec const& exec) {
  misses_of_a_lap(70);
  block_of(1500, exec);
  ScopedOverrides const overrides;
  overrides->before_allocation = [](std::string const&, int64_t) { throw std::bad_alloc(); };
  EXPECT_TRUE(throws_error([&] { block_of(1000000, exec); }));
}

TEST(Cache, AGraphKeepsItsBlocksUntilTheyAreReleased) {
  Observed const observed = observe_cold([] {
    int64_t const before = Bellows::cache_statistics().bytes_in_use;
    int const* const block = block_of(1000);
    capture(1, [&] {
      EXPECT_EQ(block_of(1000), block);
      EXPECT_EQ(block_of(1000), block);
    });
    press_on_the_cache(Exec());
    EXPECT_EQ(Bellows::cache_statistics().bytes_in_use - before, 4096);
    EXPECT_NE(block_of(1000), block);
    Bellows::release_cache();
  });
  EXPECT_EQ(observed.live_bytes, 0);
}

TEST(Cache, ALaterGraphSharesABlockOnlyIfItWouldHaveToAllocate) {
  Bellows::release_cache();
  int const* const first = block_of(1000);
  capture(1, [&] { EXPECT_EQ(block_of(1000), first); });
  capture(2, [&] { EXPECT_EQ(block_of(1000), first); });
  int const* const second = block_of(1000);
  EXPECT_NE(second, first);
  capture(3, [&] { EXPECT_EQ(block_of(1000), second); });
  Bellows::release_cache();
}

TEST(Cache, ACudaGraphIsReplayedAfterPressureOnTheCache) {
  if (!has_graphs) GTEST_SKIP() << "only CUDA has graphs";
  Bellows::release_cache();
  Exec const exec = new_instance();
  auto const result = filled(1000, 0);
  int* block = nullptr;
  auto const step = [&] {
    Ints const sevens(exec, "subject", 1000);
    block = sevens.data();
    Bellows::Impl::fill(exec, own_label, block, 1000, 7);
    Bellows::Impl::copy(exec, own_label, result.data(), block, 1000);
  };
  step();
  Ints later;
  ASSERT_TRUE(replay(exec, 1, step, [&] {
    press_on_the_cache(exec);
    assign(result, std::vector<int>(1000), exec);
    later = Ints(exec, "later", Bellows::zeroed, 1000);
  }));
  EXPECT_TRUE(holds(result, std::vector<int>(1000, 7), exec));
  EXPECT_TRUE(holds(later.view(), std::vector<int>(1000), exec));
  Bellows::release_cache();
}

struct Within {
  int64_t begin;
  int64_t end;

  KOKKOS_FUNCTION bool operator()(int64_t i) const { return begin <= i && i < end; }
};

// `use(user, maker, size, out)` makes a handle on `maker` and fences that. Behind a slow kernel on
// `user`, it then reads `size` through the handle into `out`, and drops the handle.
using Use = std::function<void(Exec const&, Exec const&, int64_t, int64_t*)>;

void check_use_elsewhere(Use const& use) {
  Exec const a = new_instance();
  Exec const b = new_instance();
  auto const out = filled<int64_t>(2, 0);
  auto const waits_for_others = [&](Exec const& user, int64_t size) {
    use(user, a, size, out.data());
    bool const waited = waits_for_other_instances([&] { use(a, a, 1, out.data() + 1); });
    EXPECT_EQ(to_host(out, user).front(), size);
    return waited;
  };
  Bellows::release_cache();
  // An allocation would wait for the device and so hide the race, hence the later rounds.
  for (int64_t size = 5; size < 8; ++size) {
    EXPECT_EQ(waits_for_others(b, size), !Bellows::Impl::is_synchronous<Exec>);
    EXPECT_FALSE(waits_for_others(a, 2 * size));
  }
}

void hand_over(Exec const& maker, Exec const& user) {
  maker.fence();
  if (&maker != &user) keep_busy(user, 1);
}

TEST(Cache, ASelectionMayBeDroppedWhileAnotherInstanceReadsIt) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  auto const numbers = to_device(tabulate(20, [](int64_t i) { return i; }));
  check_use_elsewhere([&](Exec const& user, Exec const& maker, int64_t size, int64_t* out) {
    auto const one = Bellows::select("subject", Range(maker, 0, 20), Within{size, size + 1});
    hand_over(maker, user);
    one.gather(user, numbers, Bellows::Impl::UnmanagedView<int64_t*, Space>(out, 1));
  });
}

struct CountItems {
  int64_t* out;

  KOKKOS_FUNCTION void operator()(int64_t i) const { Bellows::Impl::raise_to(out, i + 1); }
};

TEST(Cache, ACountMayBeDroppedWhileAnotherInstanceReadsIt) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  check_use_elsewhere([](Exec const& user, Exec const& maker, int64_t size, int64_t* out) {
    auto const some = Bellows::select("subject", Range(maker, 0, 20), Within{0, size});
    hand_over(maker, user);
    Bellows::Impl::copy(user, own_label, out, some.device_count(user).data(), 1);
  });
  check_use_elsewhere([](Exec const& user, Exec const& maker, int64_t size, int64_t* out) {
    Bellows::Count<Space> const count(
        Bellows::select("subject", Range(maker, 0, 20), Within{0, size}).device_count());
    hand_over(maker, user);
    Bellows::Impl::fill(user, own_label, out, 1, int64_t{0});
    Bellows::parallel_for("subject", Bellows::device_range(user, count, 20), CountItems{out});
  });
}

TEST(Cache, ATemporaryMayBeDroppedWhileAnotherInstanceReadsIt) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  check_use_elsewhere([](Exec const& user, Exec const& maker, int64_t size, int64_t* out) {
    Bellows::Temporary<int64_t, Space> const value(maker, "subject");
    Bellows::Impl::fill(maker, own_label, value.data(), 1, size);
    hand_over(maker, user);
    Bellows::Impl::copy(user, own_label, out, value.view(user).data(), 1);
  });
}

}  // namespace
}  // namespace BellowsTest::CacheTests
