// Kokkos Kernels' sparse matrix product, behind a plain function: it takes minutes to compile for a
// GPU, so it is instantiated once and shared by bellows_square and the adapter's tests.
#pragma once

#include <KokkosSparse_CrsMatrix.hpp>

namespace Reference {

using Matrix =
    KokkosSparse::CrsMatrix<double, int, Kokkos::DefaultExecutionSpace::device_type, void, int>;

/// a * b by KokkosSparse::spgemm, whose older releases leave each row's columns unsorted. Waits.
Matrix spgemm(Matrix const& a, Matrix const& b);

}  // namespace Reference
