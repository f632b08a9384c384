// Everything in the MPI adapter that depends on the backend or on the MPI library.
#ifndef BELLOWS_IMPL_MPI_DEVICE_HPP
#define BELLOWS_IMPL_MPI_DEVICE_HPP

#include <impl/backend/Bellows_Backend.hpp>

#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <cstdlib>
#include <string_view>

namespace Bellows::Impl {

// Whether MPI, as it runs now, takes pointers to the memory of Kokkos's GPU. In doubt it does not,
// since a wrong yes is a crash and a wrong no is a detour.
//
// No query tells whether MPI can share memory from cudaMallocAsync or hipMallocAsync between
// processes, and many cannot. Before version 5, Open MPI's query says only how it was built.
inline bool mpi_is_gpu_aware() {
#if (defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC)) || \
    (defined(KOKKOS_ENABLE_HIP) && defined(KOKKOS_ENABLE_IMPL_HIP_MALLOC_ASYNC))
  return false;
#elif defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
  return false;
#elif defined(CRAY_MPICH_VERSION)
  char const* const enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  return enabled != nullptr && std::string_view(enabled) == "1";
#elif defined(KOKKOS_ENABLE_CUDA) && defined(OMPI_HAVE_MPI_EXT_CUDA)
  return MPIX_Query_cuda_support() != 0;
#elif defined(KOKKOS_ENABLE_HIP) && defined(OMPI_HAVE_MPI_EXT_ROCM)
  return MPIX_Query_rocm_support() != 0;
#elif defined(KOKKOS_ENABLE_CUDA) && defined(MPIX_GPU_SUPPORT_CUDA)
  int aware = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &aware) == MPI_SUCCESS && aware != 0;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_GPU_SUPPORT_HIP)
  int aware = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &aware) == MPI_SUCCESS && aware != 0;
#else
  return false;
#endif
}

template <class Space>
bool mpi_can_access() {
  return !is_gpu<typename Space::execution_space> || mpi_is_gpu_aware();
}

}  // namespace Bellows::Impl

#endif
