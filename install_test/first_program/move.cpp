#include <Bellows.hpp>

#include <cstdint>
#include <iostream>

using Bellows::into;

void move_particles(std::int64_t n) {
  Kokkos::DefaultExecutionSpace const exec;
  Kokkos::View<double*> const x("x", n);
  Kokkos::parallel_for(
      "place", n, KOKKOS_LAMBDA(std::int64_t i) { x(i) = 1000 * (i + 0.5) / n; });

  // [begin move]
  using List = Bellows::AppendVector<std::int64_t>;
  using Map = Bellows::AccumulateMap<int, int>;
  List leaving(exec, "leaving");  // Both start empty, and grow as the kernel fills them.
  Map per_cell(exec, "per cell");
  double sum = 0;
  Bellows::parallel_emit(
      "move", n, into(leaving), into(per_cell), into(Kokkos::Sum<double>(sum)),
      KOKKOS_LAMBDA(std::int64_t i, List::emitter_type & out, Map::emitter_type & add, double& s) {
        x(i) += 2.5;  // Each particle moves exactly once, however often the outputs grow.
        if (x(i) >= 1000) out(i);
        add(static_cast<int>(x(i)), 1);
        s += x(i);
      });
  // [end move]

  auto const leavers = leaving.view(exec);  // Views of exactly the right size
  auto const [cells, counts] = per_cell.extract(exec);
  std::cout << leavers.size() << " particles left the box\n"
            << cells.size() << " cells are occupied\n"
            << "the mean position is " << sum / n << '\n';
}

int main(int argc, char** argv) {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  move_particles(1'000'000);
}
