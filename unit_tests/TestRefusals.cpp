// What SYCL's CPU device gets wrong is right on every other backend, and refused there.
#include <Bellows_LockArray.hpp>
#include <Bellows_Parallel.hpp>

#include <cstdlib>
#include <iostream>

#include "Support.hpp"

namespace BellowsTest::RefusalsTests {
namespace {

constexpr int n = 3000;

struct CountItems {
  KOKKOS_FUNCTION void operator()(int64_t /*i*/, Bellows::Scratch<Exec>& /*scratch*/,
                                  int64_t& count) const {
    ++count;
  }
};

TEST(Refusals, AReductionIsRightOrThrows) {
  int64_t count = -1;
  auto const reduce = [&] {
    Bellows::parallel_reduce("subject", Range(0, n), Bellows::ScratchPlan(), CountItems{}, count);
  };
  bool const refused = throws_error(reduce, {"subject", "cannot run on this device"});
  EXPECT_EQ(count, refused ? -1 : n);
  EXPECT_TRUE(!refused || std::string(Exec::name()) == "SYCL");
}

struct CountUnderLock {
  Bellows::LockArray<Space>::ref_type locks;
  int* count;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if (i % 3 != 0) Bellows::critical_section(locks, 0, [&] { ++*count; });
  }
};

TEST(RefusalsDeathTest, ALockInDivergentCodeIsRightOrAborts) {
  auto const count_and_report = [] {
    Bellows::LockArray<Space> const locks(Exec(), "subject", 1);
    auto const count = filled(1, 0);
    Kokkos::parallel_for(own_label, Range(0, n), CountUnderLock{locks.ref(), count.data()});
    std::cerr << "counted " << to_host(count)[0] << " items\n";
    std::_Exit(1);
  };
  expect_abort(count_and_report, "counted 2000 items|Bellows: under SYCL");
}

}  // namespace
}  // namespace BellowsTest::RefusalsTests
