// The lines that open the README, with a check of what they claim.

#include <Bellows.hpp>

#include "Example.hpp"

using namespace Examples;

namespace {

void count_sixteens() {
  Exec const exec;
  auto const values = to_device<int>("values", {16, 2, 16, 0, 5, 9, 1, 16, 7});
  Kokkos::View<int**, Kokkos::LayoutRight> const matrix(values.data(), 3, 3);

  // clang-format off
  // [begin readme]
  // The row and column of every 16, in a View of exactly the right size.
  auto where = Bellows::argwhere(exec, matrix, KOKKOS_LAMBDA(int x) { return x == 16; });

  // A map that starts empty, grows as needed and counts every update once.
  using Map = Bellows::AccumulateMap<std::int64_t, int>;
  Map per_row(exec, "sixteens per row");
  Kokkos::RangePolicy<> hits(exec, 0, where.extent_int(0));
  Bellows::parallel_emit("count", hits, per_row, Bellows::at_most(1),
      KOKKOS_LAMBDA(std::int64_t k, Map::emitter_type& emit) { emit(where(k, 0), 1); });
  auto [rows, counts] = per_row.extract(exec, Bellows::sorted);
  // [end readme]
  // clang-format on

  check(to_vector(rows) == std::vector<std::int64_t>{0, 2}, "rows 0 and 2 hold sixteens");
  check(to_vector(counts) == std::vector<int>{2, 1}, "they hold two and one");
  print("sixteens: ", where.extent(0), "\nrows: ", rows.extent(0));
}

}  // namespace

int main(int argc, char** argv) {
  CommandLine const command_line("Counts the sixteens in each row of a small matrix.");
  return run(argc, argv, command_line, count_sixteens);
}
