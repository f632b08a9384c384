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
  return Bellows::Exchange<>(exec, MPI_COMM_SELF, indices_by_rank).num_received();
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
