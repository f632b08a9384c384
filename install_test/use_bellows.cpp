#include <Bellows.hpp>

#include <cstdint>
#include <cstdlib>
#include <iostream>

using Vector = Bellows::AppendVector<std::int64_t>;

struct EmitMultiplesOfThree {
  KOKKOS_FUNCTION void operator()(std::int64_t i, Vector::emitter_type& emit) const {
    if (i % 3 == 0) emit(i);
  }
};

template <class... Contract>
std::int64_t count_multiples_of_three(std::int64_t n, std::int64_t capacity,
                                      Contract const&... contract) {
  Kokkos::DefaultExecutionSpace const exec;
  Vector multiples(exec, "multiples", capacity);
  Bellows::parallel_emit("find multiples", Kokkos::RangePolicy<>(exec, 0, n), multiples,
                         contract..., EmitMultiplesOfThree{});
  return multiples.size(exec);
}

int main(int argc, char** argv) {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  std::int64_t const count = count_multiples_of_three(3000, 0);
  std::cout << "multiples of three below 3000: " << count << '\n';
  bool const contracts_agree =
      count_multiples_of_three(3000, 0, Bellows::at_most(1)) == count &&
      count_multiples_of_three(3000, 0, Bellows::repeatable) == count &&
      count_multiples_of_three(3000, 1000, Bellows::within_capacity) == count;
  return count == 1000 && contracts_agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
