// Appending over a matrix whose policy iterates in the order of its memory: one in 17 emits.
#include "harness/Memory.hpp"
#include "problems/Elements.hpp"

#include <Bellows_AppendVector.hpp>

#include <cmath>

namespace Bench {
namespace {

using std::int64_t;
using Vector = Bellows::AppendVector<int>;

template <class Layout>
struct EmitPosition {
  Kokkos::View<int**, Layout, Space> matrix;
  Keep keep;

  KOKKOS_FUNCTION void operator()(int64_t i, int64_t j, Vector::emitter_type& emit) const {
    if (keep(matrix(i, j))) emit(static_cast<int>(&matrix(i, j) - matrix.data()));
  }
};

template <class Layout, Kokkos::Iterate Direction>
Result bellows_matrix(int64_t items) {
  Exec const exec;
  Elements<int> const in({items, sparse});
  int64_t const columns = int64_t{1} << std::ilogb(items) / 2;
  int64_t const rows = items / columns;
  EmitPosition<Layout> const kept{
      Kokkos::View<int**, Layout, Space>(in.values.data(), rows, columns), in.keep};
  Kokkos::MDRangePolicy<Exec, Kokkos::Rank<2, Direction, Direction>> const cells({0, 0},
                                                                                 {rows, columns});
  Vector vector(exec, "positions", items);
  Cost const cost = measure_filling(vector, Capacity::reused, [&] {
    Bellows::parallel_emit("Bench::emit", cells, vector, kept);
  });
  return in.indices_result(cost, vector.view(exec), vector.size(exec), Order::any);
}

Suite const iteration_order_suite([](Catalogue& all) {
  all.add("iterate/matrix/bellows", bellows_matrix<Kokkos::LayoutLeft, Kokkos::Iterate::Left>,
          scaled(26));
  all.add("iterate/matrix/right", bellows_matrix<Kokkos::LayoutRight, Kokkos::Iterate::Right>,
          scaled(26));
});

}  // namespace
}  // namespace Bench
