// The reference's examples of selection and scans.

#include <Bellows_Argwhere.hpp>
#include <Bellows_CopyIf.hpp>
#include <Bellows_Offsets.hpp>
#include <Bellows_ParallelScan.hpp>
#include <Bellows_Select.hpp>

#include "FirstLook.hpp"

namespace Examples {
namespace {

// clang-format off

void copying(Exec const& exec, Ints const& x) {
  Ints const y("y", 4);
  // [begin copy_if]
  auto is_large = KOKKOS_LAMBDA(int v) { return v > 1; };
  auto kept = Bellows::copy_if(exec, x, is_large);      // 2, 3
  auto count = Bellows::copy_if(exec, x, y, is_large);  // y starts with 2, 3
  std::int64_t n = count.get(exec);                     // 2
  // [end copy_if]
  check_holds(kept, {2, 3}, "copy_if's result");
  check(n == 2 && to_vector(y)[0] == 2 && to_vector(y)[1] == 3, "copy_if refills y");

  // [begin argwhere]
  auto where = Bellows::argwhere(exec, x);  // a column of 0, 2, 3, where x is not zero
  // [end argwhere]
  check_holds(where, {0, 2, 3}, "argwhere's result");

  // [begin offsets]
  auto offsets = Bellows::offsets_from_counts(exec, x);  // 0, 2, 2, 5, 6
  // [end offsets]
  check_holds(offsets, {0, 2, 2, 5, 6}, "offsets_from_counts's result");
}

void selecting(Exec const& exec, Range const& all, Ints const& x) {
  // [begin select]
  auto odd = Bellows::select("odd", all, KOKKOS_LAMBDA(std::int64_t i) { return x(i) % 2 == 1; });
  // [end select]
  // [begin gather]
  auto items = odd.indices(exec);     // 2, 3
  auto values = odd.gather(exec, x);  // 3, 1
  // [end gather]
  check_holds(items, {2, 3}, "the selection");
  check_holds(values, {3, 1}, "the gathered View");

  auto const y = to_device<int>("y", {10, 11, 12, 13});
  // [begin compact]
  auto n = odd.compact(exec, y).get(exec);  // 2, and y now starts with its elements 2 and 3
  // [end compact]
  check(n == 2 && to_vector(y)[0] == 12 && to_vector(y)[1] == 13, "compact keeps two elements");

  // [begin for_each]
  odd.for_each(exec, "square", KOKKOS_LAMBDA(std::int64_t from, std::int64_t to) {
    y(to) = x(from) * x(from);
  });  // y starts with 9, 1
  // [end for_each]
  check(to_vector(y)[0] == 9 && to_vector(y)[1] == 1, "for_each visits the kept items");
}

void scan(Range const& all, Ints const& x) {
  Ints const y("y", 4);
  // [begin scan]
  int total = 0;
  Bellows::parallel_scan("sums", all, KOKKOS_LAMBDA(std::int64_t i, int& sum, bool is_final) {
    if (is_final) y(i) = sum;
    sum += x(i);
  }, total);  // y is 0, 2, 2, 5, and total is 6
  // [end scan]
  check_holds(y, {0, 2, 2, 5}, "the scan's output");
  check(total == 6, "the scan's total is 6");
}

// clang-format on

}  // namespace

void try_selection(Exec const& exec, Range const& all, Ints const& x) {
  copying(exec, x);
  selecting(exec, all, x);
  scan(all, x);
}

}  // namespace Examples
