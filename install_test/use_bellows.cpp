#include <Bellows.hpp>

#include <cstdint>
#include <cstdlib>
#include <iostream>

std::int64_t count_multiples_of_three(std::int64_t n) {
  using Vector = Bellows::AppendVector<std::int64_t>;
  Kokkos::DefaultExecutionSpace const exec;
  Vector multiples(exec, "multiples");
  Bellows::parallel_emit(
      "find multiples", Kokkos::RangePolicy<>(exec, 0, n), multiples, Bellows::at_most(1),
      KOKKOS_LAMBDA(std::int64_t i, Vector::emitter_type & emit) {
        if (i % 3 == 0) emit(i);
      });
  return multiples.size(exec);
}

int main(int argc, char** argv) {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  std::int64_t const count = count_multiples_of_three(3000);
  std::cout << "multiples of three below 3000: " << count << '\n';
  return count == 1000 ? EXIT_SUCCESS : EXIT_FAILURE;
}
