#include "spgemm.hpp"

#include <KokkosKernels_Handle.hpp>
#include <KokkosSparse_spgemm.hpp>

namespace Reference {

Matrix spgemm(Matrix const& a, Matrix const& b) {
  using Space = Matrix::memory_space;
  KokkosKernels::Experimental::KokkosKernelsHandle<Matrix::size_type, Matrix::ordinal_type,
                                                   Matrix::value_type, Matrix::execution_space,
                                                   Space, Space>
      handle;
  handle.create_spgemm_handle();
  Matrix product;
  KokkosSparse::spgemm_symbolic(handle, a, false, b, false, product);
  KokkosSparse::spgemm_numeric(handle, a, false, b, false, product);
  Kokkos::fence();
  return product;
}

}  // namespace Reference
