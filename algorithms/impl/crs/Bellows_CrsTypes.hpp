// The types of Kokkos Kernels that the adapter returns.
//
// Kokkos Kernels has moved its graph type and changed its default offsets between releases. Both
// are named here through CrsMatrix, so no test for its version is needed.
#ifndef BELLOWS_IMPL_CRS_TYPES_HPP
#define BELLOWS_IMPL_CRS_TYPES_HPP

#include <impl/crs/Bellows_CrsBuild.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

#include <type_traits>

namespace Bellows::Impl {

template <class Scalar, class Ordinal, class Device, class Traits, class Offset>
inline constexpr bool
    is_crs_matrix<KokkosSparse::CrsMatrix<Scalar, Ordinal, Device, Traits, Offset>> = true;

// The caller's choice of Matrix, or if that is void, one that suits the input.
template <class Matrix, class Scalar, class Index, class Exec, class Space>
using MatrixOr = std::conditional_t<
    std::is_void_v<Matrix>,
    KokkosSparse::CrsMatrix<Scalar, std::make_signed_t<Index>, Kokkos::Device<Exec, Space>>,
    Matrix>;

template <class Ordinal, class Space, class Offset>
using CrsGraph = typename KokkosSparse::CrsMatrix<double, Ordinal, typename Space::device_type,
                                                  void, Offset>::staticcrsgraph_type;

}  // namespace Bellows::Impl

#endif
