// The warp primitives for divergent code, around calls that are not inlined.
#include <unistd.h>

#include <impl/backend/Bellows_Neighbors.hpp>
#include <impl/backend/Bellows_Warp.hpp>

#include <cstdlib>

#include "Support.hpp"

namespace BellowsTest::PeersTests {
namespace {

namespace Impl = Bellows::Impl;

__attribute__((noinline)) KOKKOS_FUNCTION int64_t add_out_of_line(int64_t* counter,
                                                                  int64_t amount) {
  return Impl::fetch_add(counter, amount);
}

KOKKOS_INLINE_FUNCTION int64_t draws_of(int64_t i) { return i % 5; }

// Appends as a vector does. All lanes match on one address, which is a constant of the kernel.
struct Append {
  int64_t* size;
  int64_t* items;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    for (int64_t k = 0; k < draws_of(i); ++k) {
      Impl::Peers const peers(size);
      int64_t first = 0;
      if (peers.rank() == 0) first = add_out_of_line(size, peers.size());
      items[peers.from_first(first) + peers.rank()] = i;
    }
  }
};

bool appends_each_item() {
  int64_t const n = sized(1000000, 5000);
  std::vector<int64_t> expected;
  for (int64_t i = 0; i < n; ++i) expected.insert(expected.end(), draws_of(i), i);
  auto const size = filled(1, int64_t{0});
  auto const items = filled(length(expected), int64_t{-1});
  Kokkos::parallel_for(own_label, Range(0, n), Append{size.data(), items.data()});
  return holds(size, {length(expected)}) && same(in_order(to_host(items)), expected);
}

// No two lanes have the same key, however a call has parted them.
struct CountAgreements {
  int64_t* calls;
  int64_t* agreements;

  KOKKOS_FUNCTION void operator()(int64_t i) const {
    if (i % 3 == 0) add_out_of_line(calls, 1);
    if (Impl::neighbors_agree(static_cast<std::uint32_t>(i))) add_out_of_line(agreements, 1);
  }
};

bool finds_no_agreement() {
  int64_t const n = 3 * sized(300000, 1000);
  auto const counts = filled(2, int64_t{0});
  Kokkos::parallel_for(own_label, Range(0, n), CountAgreements{counts.data(), counts.data() + 1});
  return holds(counts, {n / 3, 0});
}

// Only the end of its process stops a GPU's kernel that hangs.
void expect_in_time(bool (*test)()) {
  constexpr unsigned seconds = 60;
  auto const run = [test] {
    alarm(seconds);
    std::_Exit(test() ? 0 : 1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(PeersDeathTest, MeetAgainAfterACallThatIsNotInlined) { expect_in_time(appends_each_item); }

TEST(PeersDeathTest, CompareNeighborsAfterACallThatIsNotInlined) {
  expect_in_time(finds_no_agreement);
}

}  // namespace
}  // namespace BellowsTest::PeersTests
