// The manual's examples of GrowingExtent.

#include <Bellows_GrowingExtent.hpp>
#include <Kokkos_DualView.hpp>

#include "FirstLook.hpp"

namespace Examples {
namespace {

// clang-format off

void growing_list(Exec const& exec, Ints const& x) {
  auto const n = length(x);
  // [begin list]
  Kokkos::View<int*> hits("hits", 0);              // Your own View, which is empty so far.
  Bellows::GrowingExtent<> list(exec, "hits", 0);  // No index of it is in use.
  auto hit = list.attach(hits);
  auto extent = list.ref();
  Kokkos::parallel_for("find", Kokkos::RangePolicy<>(exec, 0, n), KOKKOS_LAMBDA(int i) {
    if (x(i) > 1) hit(extent.add()) = i;           // `add` gives a new index, without a bound.
  });
  auto found = list.finish(exec);                  // `hits` has grown, and holds that many.
  // [end list]
  auto indices = to_vector(hits);
  indices.resize(found);
  check(ascending(indices) == std::vector<int>{0, 2}, "the list has the indices of the matches");
}

void growing_arrays(Exec const& exec, Range const& all, Ints const& x) {
  // [begin extent]
  Kokkos::View<int*> owner("owner", 0);
  Kokkos::View<double**> data("data", 3, 0);           // Its second index is the one that grows.
  Bellows::GrowingExtent<> copies(exec, "copies", 0);  // No index is in use yet.
  auto growing_owner = copies.attach(owner);
  auto growing_data = copies.attach(Bellows::along<1>(data));
  auto extent = copies.ref();
  Kokkos::parallel_for("repeat", all, KOKKOS_LAMBDA(std::int64_t i) {
    std::int64_t const first = extent.add(x(i));
    for (std::int64_t k = first; k < first + x(i); ++k) {
      growing_owner(k) = static_cast<int>(i);
      growing_data(2, k) = 0.5 * x(i);
    }
  });
  auto size = copies.finish(exec);  // 6, and `owner` starts with 0, 0, 2, 2, 2, 3 in some order
  // [end extent]
  check(size == 6 && length(owner) >= 6 && length(data, 1) >= 6, "both arrays have six indices");
  auto owners = to_vector(owner);
  owners.resize(size);
  check(ascending(owners) == std::vector<int>{0, 0, 2, 2, 2, 3}, "each index is repeated");
  auto const counts = to_vector(x);
  auto const host = to_host(data);
  for (int k = 0; k < 6; ++k) {
    check(host(0, k) == 0 && host(2, k) == 0.5 * counts[owners[k]], "the arrays grow together");
  }
}

void growing_width(Exec const& exec, Range const& all, Ints const& x) {
  // [begin reach]
  Kokkos::View<int**> table("table", 4, 1);
  Bellows::GrowingExtent<> columns(exec, "columns", 0);
  auto growing_table = columns.attach(Bellows::along<1>(table));
  auto extent = columns.ref();
  Kokkos::parallel_for("count up", all, KOKKOS_LAMBDA(std::int64_t i) {
    for (int k = 0; k < x(i); ++k) {
      extent.reach(k + 1);
      growing_table(i, k) = k;
    }
  });
  auto width = columns.finish(exec);  // 3, and row 2 of `table` starts with 0, 1, 2
  // [end reach]
  auto const host = to_host(table);
  check(width == 3 && host(2, 0) == 0 && host(2, 1) == 1 && host(2, 2) == 2,
        "the table is as wide as its longest row");
}

void growing_with_aliases(Exec const& exec, Range const& all, Ints const& x) {
  Ints y("y", 1);
  Ints alias = y;
  Bellows::GrowingExtent<> const copies(exec, "copies", 0);
  auto const growing_y = copies.attach(y);
  auto const extent = copies.ref();
  Kokkos::parallel_for("copy", all,
      KOKKOS_LAMBDA(std::int64_t i) { growing_y(extent.add()) = x(i); });
  // [begin grow]
  copies.finish(exec, [&](std::int64_t size) {
    Kokkos::resize(y, size);  // `y` is attached, and `alias` is a copy of it.
    alias = y;
  });
  // [end grow]
  check(ascending(to_vector(alias)) == std::vector<int>{0, 1, 2, 3}, "the alias has the new rows");
}

void growing_dual_view(Exec const& exec, Range const& all, Ints const& x) {
  // [begin dual_view]
  Kokkos::DualView<int*> ids("ids", 1);
  ids.sync_device();  // The device side has to be up to date.
  Bellows::GrowingExtent<> particles(exec, "particles", 1);
  auto growing_ids = particles.attach(ids);
  auto extent = particles.ref();
  Kokkos::parallel_for("create", all,
      KOKKOS_LAMBDA(std::int64_t i) { growing_ids(extent.add()) = x(i); });
  auto size = particles.finish(exec);  // 5, and `ids` is marked as modified on the device
  ids.sync_host();
  // [end dual_view]
  auto const* const host = ids.view_host().data();
  check(size == 5 && ascending(std::vector<int>(host, host + 5)) == std::vector<int>{0, 0, 1, 2, 3},
        "the host side has the new rows");
}

void two_extents(Exec const& exec, Range const& all, Ints const& x) {
  Ints odd("odd", 0);
  Ints even("even", 0);
  Bellows::GrowingExtent<> const odds(exec, "odds", 0);
  Bellows::GrowingExtent<> const evens(exec, "evens", 0);
  // [begin growing_view]
  Bellows::GrowingView<Kokkos::View<int*>> source = x;  // This one cannot grow,
  Bellows::GrowingView<Kokkos::View<int*>> target = odds.attach(odd);  // and this one can.
  // [end growing_view]
  auto const growing_even = evens.attach(even);
  auto const odd_extent = odds.ref();
  auto const even_extent = evens.ref();
  Kokkos::parallel_for("part", all, KOKKOS_LAMBDA(std::int64_t i) {
    if (source(i) % 2 == 1) target(odd_extent.add()) = source(i);
    if (source(i) % 2 == 0) growing_even(even_extent.add()) = source(i);
  });
  // [begin close]
  odds.close(exec);  // One kernel has added to both of these extents.
  evens.close(exec);
  auto num_odd = odds.finish(exec);    // This waits for both,
  auto num_even = evens.finish(exec);  // so this finds its result ready.
  // [end close]
  check(num_odd == 2 && num_even == 2, "each extent has two indices");
}

// clang-format on

}  // namespace

void try_growing_arrays(Exec const& exec, Range const& all, Ints const& x) {
  growing_list(exec, x);
  growing_arrays(exec, all, x);
  growing_width(exec, all, x);
  growing_with_aliases(exec, all, x);
  growing_dual_view(exec, all, x);
  two_extents(exec, all, x);
}

}  // namespace Examples
