// The reference's examples of scratch, accumulators, locks and temporaries.

#include <Bellows_Accumulator.hpp>
#include <Bellows_LockArray.hpp>
#include <Bellows_Parallel.hpp>
#include <Bellows_Temporary.hpp>

#include "FirstLook.hpp"

namespace Examples {
namespace {

// clang-format off

void thread_arrays(Range const& all, Ints const& x, int n) {
  Ints const y("y", 4);
  // [begin scratch]
  Bellows::ScratchPlan plan;
  auto slot = plan.per_thread<int*>(n);  // n need not be known at compile time
  Bellows::parallel_for("powers", all, plan,
      KOKKOS_LAMBDA(std::int64_t i, Bellows::Scratch<>& scratch) {
        auto powers = scratch[slot];  // a View of n elements
        for (int k = 0; k < n; ++k) powers(k) = k == 0 ? x(i) : powers(k - 1) * x(i);
        y(i) = powers(n - 1);
      });
  // [end scratch]
  check_holds(y, {8, 0, 27, 1}, "the View of cubes");
}

void placement(Exec const& exec) {
  auto const teams = Teams(exec, 1, 1);
  auto const kernel = KOKKOS_LAMBDA(Member const& /*team*/, Bellows::Scratch<>& /*scratch*/) {};
  // [begin placement]
  Bellows::ScratchPlan plan;
  auto tile = plan.per_team<char*>(Bellows::on_chip_bytes(exec));
  bool is_fast = plan.placement(teams, kernel).on_chip(tile);  // true
  // [end placement]
  check(is_fast, "a slot of on_chip_bytes is on chip");
}

void accumulator(Exec const& exec, Range const& all, Ints const& x) {
  // [begin accumulator]
  Bellows::Accumulator<int, Bellows::Op::Max> largest(exec, "largest", 2);  // with two bins
  auto ref = largest.ref();
  Kokkos::parallel_for("by parity", all,
      KOKKOS_LAMBDA(std::int64_t i) { ref.combine(x(i) % 2, x(i)); });
  auto results = largest.values(exec);  // 2, 3
  // [end accumulator]
  check_holds(results, {2, 3}, "the accumulator");
}

// [begin operation]
struct BitOr {
  KOKKOS_FUNCTION static int identity() { return 0; }
  KOKKOS_FUNCTION int operator()(int const& a, int const& b) const { return a | b; }
};
using Flags = Bellows::Accumulator<int, BitOr>;
// [end operation]

void own_operation(Exec const& exec, Range const& all, Ints const& x) {
  Flags const flags(exec, "flags");
  auto const ref = flags.ref();
  Kokkos::parallel_for("or", all, KOKKOS_LAMBDA(std::int64_t i) { ref.combine(x(i)); });
  check(flags.value(exec) == 3, "the flags have both bits");
}

void locks(Exec const& exec, Range const& all, Ints const& x) {
  Ints const best("best", 2);
  // [begin locks]
  auto locks = Bellows::LockArray<>(exec, "locks", 1).ref();
  Kokkos::parallel_for("largest", all, KOKKOS_LAMBDA(std::int64_t i) {
    Bellows::critical_section(locks, 0, [&] {
      if (x(i) <= best(0)) return;
      best(0) = x(i);  // The value and its index change as one.
      best(1) = static_cast<int>(i);
    });
  });
  // [end locks]
  check_holds(best, {3, 2}, "the pair under the lock");
}

void temporary(Exec const& exec, Range const& all, Ints const& x) {
  Ints const y("y", 4);
  {
    // [begin temporary]
    Bellows::Temporary<int*> workspace(exec, "workspace", 4);
    auto w = workspace.view();
    Kokkos::parallel_for("reverse", all, KOKKOS_LAMBDA(std::int64_t i) { w(3 - i) = x(i); });
    Kokkos::deep_copy(exec, y, w);  // No fence is needed before `workspace` goes out of scope.
    // [end temporary]
  }
  check_holds(y, {1, 3, 0, 2}, "the reversed View");
}

void cache() {
  // [begin cache]
  Bellows::release_cache();
  auto idle = Bellows::cache_statistics().bytes_idle;  // 0
  // [end cache]
  check(idle == 0, "release_cache leaves nothing idle");
}

// clang-format on

}  // namespace

void try_kernel_tools(Exec const& exec, Range const& all, Ints const& x) {
  thread_arrays(all, x, 3);
  placement(exec);
  accumulator(exec, all, x);
  own_operation(exec, all, x);
  locks(exec, all, x);
  temporary(exec, all, x);
  cache();
}

}  // namespace Examples
