#include <unistd.h>

#include <Bellows_Temporary.hpp>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "Observe.hpp"

namespace BellowsTest::TemporaryTests {
namespace {

template <class DataType>
using Temporary = Bellows::Temporary<DataType, Space>;
using Ints = Temporary<int*>;

constexpr int64_t mebibyte = int64_t{1} << 20;

// These kernels capture the handle itself, as a class that has one as a member would.
void fill(Exec const& exec, Ints const& ints, int value) {
  Kokkos::parallel_for(
      own_label, Range(exec, 0, ints.view().extent_int(0)),
      KOKKOS_LAMBDA(int64_t i) { ints.view()(i) = value; });
}

void add_up(Exec const& exec, Ints const& ints, View<int*> const& sum) {
  Kokkos::parallel_for(
      own_label, Range(exec, 0, ints.view().extent_int(0)),
      KOKKOS_LAMBDA(int64_t i) { Kokkos::atomic_add(&sum(0), ints.view()(i)); });
}

void fill_first(Ints const& ints) {
  Kokkos::parallel_for(
      own_label, Range(0, 1), KOKKOS_LAMBDA(int64_t i) { ints.view()(i) = 1; });
}

int64_t bytes_in_use() { return Bellows::cache_statistics().bytes_in_use; }
int64_t bytes_idle() { return Bellows::cache_statistics().bytes_idle; }

TEST(Temporary, HasTheShapeAsked) {
  Exec const exec;
  Temporary<double**> const matrix(exec, "subject", 7, 3);
  EXPECT_EQ(matrix.view().extent_int(0), 7);
  EXPECT_EQ(matrix.view().extent_int(1), 3);
  EXPECT_EQ(Temporary<float* [4]>(exec, "subject", 5).view().size(), 20U);
  EXPECT_EQ(Temporary<int>(exec, "subject").view().size(), 1U);
  EXPECT_EQ(Ints(exec, "subject", 0).view().size(), 0U);
  EXPECT_TRUE(is_aligned(Temporary<CacheLine*>(exec, "subject", 3).view().data()));
}

TEST(Temporary, IsZeroedOnRequestEvenInAUsedBlock) {
  Exec const exec;
  for (int64_t const n : {0, 1, 3, 1001, 100003}) {
    fill(exec, Ints(exec, "subject", n), -1);
    EXPECT_TRUE(holds(Ints(exec, "subject", Bellows::zeroed, n).view(), std::vector<int>(n)));
  }
}

// Whether Linux lists the mapping around `address` with the flag "hg".
bool prefers_huge_pages(void const* address) {
  auto const at = reinterpret_cast<std::uintptr_t>(address);
  std::ifstream maps("/proc/self/smaps");
  bool inside = false;
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    std::istringstream words(line);
    if (words >> std::hex >> begin >> dash >> end && dash == '-') inside = begin <= at && at < end;
    if (inside && line.rfind("VmFlags:", 0) == 0) return line.find(" hg") != std::string::npos;
  }
  return false;
}

TEST(Temporary, AsksForHugePagesInsideALargeBlockOfTheHost) {
#ifndef __GLIBC__
  GTEST_SKIP() << "needs glibc";
#endif
  if (access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0) GTEST_SKIP() << "no huge pages";
  Kokkos::View<char*, Kokkos::HostSpace> const plain("plain", 32 * mebibyte);
  if (prefers_huge_pages(&plain(16 * mebibyte))) GTEST_SKIP() << "malloc asks for them itself";
  Bellows::Temporary<char*, Kokkos::HostSpace> const large(Kokkos::DefaultHostExecutionSpace(),
                                                           "subject", 32 * mebibyte);
  char const* const first = large.view().data();
  EXPECT_TRUE(prefers_huge_pages(first + 2 * mebibyte));
  EXPECT_TRUE(prefers_huge_pages(first + 30 * mebibyte - 1));
  EXPECT_FALSE(prefers_huge_pages(first - 1));
}

TEST(Temporary, LiveOnesDoNotOverlap) {
  Exec const exec;
  std::vector<Ints> all;
  for (int k = 0; k < 40; ++k) {
    all.emplace_back(exec, "subject", scramble_below(k, 3000));
    fill(exec, all.back(), k);
    fill(exec, Ints(exec, "subject", scramble_below(~k, 3000)), -1);
  }
  for (int k = 0; k < 40; ++k) {
    EXPECT_TRUE(holds(all[k].view(), std::vector<int>(scramble_below(k, 3000), k)));
  }
}

TEST(Temporary, ItsBlockReturnsWithTheLastCopyAndIsReused) {
  Bellows::release_cache();
  auto const before = Bellows::cache_statistics();
  Ints first(Exec(), "subject", mebibyte);
  int const* const block = first.view().data();
  Ints copy = first;
  first = Ints();
  Bellows::release_cache();
  EXPECT_GE(bytes_in_use() - before.bytes_in_use, 4 * mebibyte);
  EXPECT_EQ(copy.view().data(), block);
  copy = Ints();
  EXPECT_EQ(bytes_in_use(), before.bytes_in_use);
  EXPECT_GE(bytes_idle(), 4 * mebibyte);

  EXPECT_EQ(Ints(Exec(), "subject", mebibyte).view().data(), block);
  EXPECT_EQ(Bellows::cache_statistics().hits, before.hits + 1);
  EXPECT_EQ(Bellows::cache_statistics().misses, before.misses + 1);
  Bellows::release_cache();
  EXPECT_EQ(bytes_idle(), 0);
}

TEST(Temporary, EverLargerRequestsKeepOnlyTheHighWaterMark) {
  Observed const observed = observe_cold([] {
    for (int64_t n = 1000; n <= mebibyte; n += n / 16) Temporary<char*>(Exec(), "subject", n);
  });
  EXPECT_LE(observed.peak_bytes, 3 * mebibyte);
}

TEST(Temporary, AWarmLoopNeitherAllocatesNorWaitsNorStrays) {
  auto const step = [](Exec const& exec) {
    Ints const small(exec, "subject", Bellows::zeroed, 1);
    Ints const large(exec, "subject", mebibyte / 16);
    fill(exec, large, 1);
  };
  EXPECT_TRUE(allocates_nothing_once_warm([&] { step(Exec()); }));
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  EXPECT_TRUE(waits(0, [&] { step(Exec()); }));
  EXPECT_TRUE(stays_on_its_instance("subject", step));
}

TEST(Temporary, ADroppedBlockIsSafeFromAnotherInstance) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Exec const a = new_instance();
  Exec const b = new_instance();
  // An allocation would wait for the device and so hide the race, hence the later rounds.
  for (int round = 0; round < 3; ++round) {
    auto const sum = filled(1, 0);
    {
      Ints const ones(a, "ones", 1000);
      fill(a, ones, 1);
      keep_busy(a, 1);
      add_up(a, ones, sum);
    }
    Ints const twos(b, "twos", 1000);
    for (int repeat = 0; repeat < 50; ++repeat) fill(b, twos, 2);
    EXPECT_TRUE(holds(sum, {1000}, a));
    b.fence();
  }
}

TEST(Temporary, TheCacheStaysBoundedOverManyInstances) {
  BELLOWS_SKIP_WITHOUT_INSTANCES();
  Observed const observed = observe_cold([] {
    for (int64_t k = 0; k < sized(1000, 50); ++k) {
      Exec const exec = new_instance();
      fill(exec, Ints(exec, "subject", mebibyte / 16), 1);
    }
  });
  EXPECT_LE(observed.peak_bytes, 8 * mebibyte);
}

TEST(Temporary, TheCacheIsSafeUnderContention) {
  int64_t const before = bytes_in_use();
  contend([](Exec const& exec, int64_t seed) {
    int const value = static_cast<int>(seed);
    Ints const kept(exec, "kept", 500);
    fill(exec, kept, value);
    for (int k = 0; k < 10; ++k) fill(exec, Ints(exec, "dropped", 100 * k), -1);
    if (seed % 7 == 0) Bellows::release_cache();
    EXPECT_TRUE(holds(kept.view(), std::vector<int>(500, value), exec));
  });
  EXPECT_EQ(bytes_in_use(), before);
}

TEST(Temporary, EmptiesTheCacheBeforeItFails) {
  Bellows::release_cache();
  fill(Exec(), Ints(Exec(), "idle", 1000), 0);
  ScopedOverrides const overrides;
  int tries = 0;
  overrides->before_allocation = [&](std::string const& /*label*/, int64_t /*bytes*/) {
    ++tries;
    throw std::bad_alloc();
  };
  EXPECT_TRUE(throws_error([] { Ints(Exec(), "subject", mebibyte); }, {"subject", "4194304"}));
  EXPECT_EQ(tries, 2);
  EXPECT_EQ(bytes_idle(), 0);
}

TEST(Temporary, SurvivesAllocationFailure) {
  int64_t const before = bytes_in_use();
  for_each_allocation_failure([](Attempt const& attempt) {
    attempt([] { Ints(Exec(), "subject", Bellows::zeroed, 1000); });
  });
  EXPECT_EQ(bytes_in_use(), before);
}

TEST(Temporary, MoreMemoryThanExistsIsAnError) {
  if (options().quick) GTEST_SKIP() << "sanitizers report the refused allocation";
  EXPECT_TRUE(throws_error([] { Ints(Exec(), "subject", int64_t{1} << 55); }, {"subject"}));
  EXPECT_TRUE(holds(Ints(Exec(), "subject", Bellows::zeroed, 2).view(), {0, 0}));
}

TEST(Temporary, RejectsNegativeAndOverflowingExtents) {
  static_assert(std::is_base_of_v<std::runtime_error, Bellows::Error>);
  int64_t const huge = int64_t{1} << 32;
  EXPECT_TRUE(throws_error([] { Ints(Exec(), "subject", -7); }, {"subject", "-7"}));
  EXPECT_TRUE(throws_error([] { Temporary<double**>(Exec(), "subject", -2, -2); }, {"subject"}));
  EXPECT_TRUE(
      throws_error([&] { Temporary<double**>(Exec(), "subject", huge, huge); }, {"subject"}));
}

TEST(Temporary, EmptyHandlesThrow) {
  std::array<Ints, 2> handles{Ints(), Ints(Exec(), "subject", 3)};
  Ints const taker = std::move(handles[1]);
  EXPECT_EQ(taker.view().size(), 3U);
  for (Ints const& empty : handles) {
    EXPECT_TRUE(throws_error([&] { static_cast<void>(empty.view()); }));
  }
}

TEST(TemporaryDeathTest, AnEmptyHandleInAKernel) {
  if (on_host) GTEST_SKIP() << "on a CPU, this throws";
  expect_abort([] { fill_first(Ints()); }, "default-constructed");
}

// Exits with 0 if finalizing leaves nothing allocated. What it prints lands between the brackets.
void use_the_caches_and_finalize() {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  Observed const observed = observe([] {
    for (Exec const& exec : {Exec(), new_instance()}) fill(exec, Ints(exec, "subject", 1000), 1);
    {
      Bellows::Temporary<int*, Kokkos::HostSpace> const on_cpu(Kokkos::DefaultHostExecutionSpace(),
                                                               "host", 1000);
    }
    std::fputs("[", stderr);
    Kokkos::finalize();
    std::fflush(stdout);
    std::fputs("]", stderr);
  });
  std::_Exit(observed.peak_bytes > 0 && observed.live_bytes == 0 ? 0 : 1);
}

TEST(TemporaryDeathTest, FinalizeLeavesNothingAndPrintsNothing) {
  EXPECT_EXIT(use_the_caches_and_finalize(), testing::ExitedWithCode(0), "\\[\\]$");
}

}  // namespace
}  // namespace BellowsTest::TemporaryTests
