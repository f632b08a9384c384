#include <Bellows_LockArray.hpp>

#include "Observe.hpp"

namespace BellowsTest::LockArrayTests {
namespace {

using Locks = Bellows::LockArray<Space>;

// Each item appends itself to the list of its lock, with plain reads and writes of two arrays.
// Two holders at once, or a write that the next holder misses, lose an entry.
struct Ledger {
  Locks::ref_type locks;
  View<int const*> lock_of;
  View<int*> lengths;
  View<int*> lists;  // of equal room, one after the other

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    int const lock = lock_of(i);
    Bellows::critical_section(locks, lock, [&] {
      int const length = lengths(lock);
      lists(lock * lock_of.extent(0) + length) = static_cast<int>(i);
      lengths(lock) = length + 1;
    });
  }

  KOKKOS_FUNCTION void operator()(Member const& team) const {
    Kokkos::parallel_for(Kokkos::TeamVectorRange(team, 100),
                         [&](int k) { (*this)(int64_t{team.league_rank()} * 100 + k); });
  }
};

template <class Policy>
testing::AssertionResult loses_no_entry(Locks const& locks, Policy const& policy,
                                        std::vector<int> const& lock_of) {
  Exec const exec = policy.space();
  int64_t const n = length(lock_of);
  Ledger const ledger{locks.ref(), to_device(lock_of, exec), filled(locks.size(), 0, exec),
                      filled(locks.size() * n, -1, exec)};
  Kokkos::parallel_for(own_label, policy, ledger);
  auto entries = to_host(ledger.lists, exec);
  entries.erase(std::remove(entries.begin(), entries.end(), -1), entries.end());
  return same(in_order(entries), tabulate(n, [](int64_t i) { return static_cast<int>(i); }));
}

TEST(LockArray, EveryThreadMayWantTheSameLock) {
  Locks const locks(Exec(), "subject", 1);
  int64_t const n = sized(5000, 300);
  EXPECT_TRUE(loses_no_entry(locks, Range(0, n), std::vector<int>(n, 0)));
  EXPECT_TRUE(loses_no_entry(locks, Teams(3, Kokkos::AUTO, 8), std::vector<int>(300, 0)));
}

TEST(LockArray, LosesNothingUnderContention) {
  contend([](Exec const& exec, int64_t seed) {
    Locks const locks(exec, "subject", 2 + seed % 40);
    EXPECT_TRUE(loses_no_entry(locks, Range(exec, 0, 500), random_ints(500, locks.size(), seed)));
  });
}

TEST(LockArray, StaysOnItsInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(
      stays_on_its_instance("subject", [](Exec const& exec) { Locks(exec, "subject", 9); }));
}

TEST(LockArray, RejectsANegativeSize) {
  EXPECT_EQ(Locks(Exec(), "subject", 0).size(), 0);
  EXPECT_TRUE(throws_error([] { Locks(Exec(), "subject", -7); }, {"subject", "-7"}));
}

TEST(LockArray, EmptyHandlesThrow) {
  std::array<Locks, 2> handles{Locks(), Locks(Exec(), "subject", 3)};
  Locks const taker = std::move(handles[1]);
  EXPECT_EQ(taker.size(), 3);
  for (Locks const& empty : handles) {
    EXPECT_TRUE(throws_error([&] { static_cast<void>(empty.ref()); }));
  }
}

TEST(LockArray, SurvivesAllocationFailure) {
  for_each_allocation_failure(
      [](Attempt const& attempt) { attempt([] { Locks(Exec(), "subject", 9); }); });
}

TEST(LockArrayDeathTest, ALockOutOfRange) {
  expect_abort(
      [] { static_cast<void>(loses_no_entry(Locks(Exec(), "subject", 42), Range(0, 1), {42})); },
      "lock.*42");
}

}  // namespace
}  // namespace BellowsTest::LockArrayTests
