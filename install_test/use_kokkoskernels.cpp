#include <Bellows_KokkosKernels.hpp>

#include <cstdlib>
#include <iostream>

int main(int argc, char** argv) {
  Kokkos::ScopeGuard const kokkos(argc, argv);
  Kokkos::View<double**> const dense("dense", 3, 4);
  Kokkos::deep_copy(Kokkos::subview(dense, 1, Kokkos::ALL), 2.5);
  auto const matrix = Bellows::sparsify(Kokkos::DefaultExecutionSpace(), dense);
  std::cout << "entries: " << matrix.nnz() << '\n';
  return matrix.nnz() == 4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
