#include "harness/Memory.hpp"
#include "problems/Elements.hpp"

#include <Bellows_Argwhere.hpp>

#include <cmath>

namespace Bench {
namespace {

using Coordinates = Kokkos::View<std::int64_t**, Kokkos::LayoutLeft, Space>;

template <class Matrix>
bool are_kept_and_ascending(Coordinates const& where, Matrix const& matrix, Keep keep) {
  auto const columns = static_cast<std::int64_t>(matrix.extent(1));
  return all_of(
      length(where), KOKKOS_LAMBDA(std::int64_t k) {
        std::int64_t const row = where(k, 0);
        std::int64_t const column = where(k, 1);
        std::int64_t const previous = k == 0 ? -1 : where(k - 1, 0) * columns + where(k - 1, 1);
        return row >= 0 && row < length(matrix) && column >= 0 && column < columns &&
               row * columns + column > previous && keep(matrix(row, column));
      });
}

template <class Layout>
Result bellows_argwhere(std::int64_t items) {
  Elements<int> const in({items, sparse});
  std::int64_t const columns = std::int64_t{1} << std::ilogb(items) / 2;  // about square
  Kokkos::View<int**, Layout, Space> const matrix(in.values.data(), items / columns, columns);
  Coordinates where;
  Cost const cost = measure_with_memory([&] { where = Bellows::argwhere(Exec(), matrix, in.keep); },
                                        [&] { where = {}; });
  check(length(where) == in.kept && where.extent(1) == 2, "there is a row for each 16");
  check(are_kept_and_ascending(where, matrix, in.keep), "the rows name the 16s in NumPy's order");
  return {cost, items, items * bytes_of<int> + 2 * in.kept * bytes_of<std::int64_t>};
}

// Does less than argwhere: flat 32-bit positions, in the order of memory whatever the layout.
Result kokkos_argwhere(std::int64_t items) {
  Elements<int> const in({items, sparse});
  View<int*> where;
  Cost const cost = measure(
      [&] {
        where = View<int*>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "where"),
                           count_if(items, in));
        scan_kept(in, Position{}, where);
      },
      [&] { where = {}; });
  return in.indices_result(cost, where, length(where), Order::stable);
}

Suite const argwhere_suite([](Catalogue& all) {
  all.add("argwhere/right/bellows", bellows_argwhere<Kokkos::LayoutRight>, scaled(28));
  all.add("argwhere/left/bellows", bellows_argwhere<Kokkos::LayoutLeft>, scaled(28));
  all.add("argwhere/right/kokkos", kokkos_argwhere, scaled(28));
  all.add("argwhere/left/kokkos", kokkos_argwhere, scaled(28));
  all.add_scaling("argwhere_right", bellows_argwhere<Kokkos::LayoutRight>);
  all.add_scaling("argwhere_left", bellows_argwhere<Kokkos::LayoutLeft>);
});

}  // namespace
}  // namespace Bench
