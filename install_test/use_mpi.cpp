#include <Bellows.hpp>
#include <Bellows_MPI.hpp>

#include <cstdint>
#include <cstdlib>
#include <iostream>

std::int64_t send_to_self(std::int64_t n) {
  Kokkos::DefaultExecutionSpace const exec;
  auto const indices_by_rank = Bellows::group_by(
      "destinations", Kokkos::RangePolicy<>(exec, 0, n), 1,
      KOKKOS_LAMBDA(std::int64_t) { return 0; });
  Bellows::Exchange<> const exchange(exec, MPI_COMM_SELF, indices_by_rank);

  Kokkos::View<std::int64_t*> const ones("ones", n);
  Kokkos::View<std::int64_t*> const received("received", exchange.num_received());
  Kokkos::deep_copy(exec, ones, 1);
  exchange.apply(exec, ones, received);

  std::int64_t total = 0;
  Kokkos::parallel_reduce(
      "count", Kokkos::RangePolicy<>(exec, 0, exchange.num_received()),
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t & sum) { sum += received(i); }, total);
  return total;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  std::int64_t const received = send_to_self(10);
  Kokkos::finalize();
  MPI_Finalize();
  std::cout << "rows received: " << received << '\n';
  return received == 10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
