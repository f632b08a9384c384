// What kind of machine an execution space is.
#ifndef BELLOWS_IMPL_SPACES_HPP
#define BELLOWS_IMPL_SPACES_HPP

#include <impl/backend/Bellows_Bits.hpp>

namespace Bellows::Impl {

using DefaultSpace = Kokkos::DefaultExecutionSpace::memory_space;

template <class Exec>
inline constexpr bool is_gpu = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;

// Whether a kernel has finished when its launch returns.
template <class Exec>
inline constexpr bool is_synchronous = false;
#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool is_synchronous<Kokkos::Serial> = true;
#endif
#ifdef KOKKOS_ENABLE_OPENMP
template <>
inline constexpr bool is_synchronous<Kokkos::OpenMP> = true;
#endif

template <class Exec>
struct PinnedSpaceOf {
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
  using type = std::conditional_t<is_gpu<Exec>, Kokkos::SharedHostPinnedSpace, Kokkos::HostSpace>;
#else
  using type = Kokkos::HostSpace;
#endif
};

// Host memory that the kernels of Exec can use.
template <class Exec>
using PinnedSpace = typename PinnedSpaceOf<Exec>::type;

// Whether Kokkos's reductions over teams are right. On SYCL's CPU device they give garbage.
template <class Exec>
bool reduces_over_teams(Exec const& /*exec*/) {
  return true;
}
#ifdef KOKKOS_ENABLE_SYCL
#if KOKKOS_VERSION >= 40500
using Sycl = Kokkos::SYCL;
#else
using Sycl = Kokkos::Experimental::SYCL;
#endif
template <>
inline bool reduces_over_teams(Sycl const& exec) {
  return !exec.sycl_queue().get_device().is_cpu();
}
#endif

// The threads of a warp. A CPU has one, and so has a GPU whose width only its driver knows, as
// under SYCL. A team of the library's kernels is one warp on a CPU, and several on any GPU.
template <class Exec>
inline constexpr int warp_lanes = 1;
#ifdef KOKKOS_ENABLE_CUDA
template <>
inline constexpr int warp_lanes<Kokkos::Cuda> = 32;
#endif
#if defined(KOKKOS_ARCH_AMD_GFX906) || defined(KOKKOS_ARCH_AMD_GFX908) ||     \
    defined(KOKKOS_ARCH_AMD_GFX90A) || defined(KOKKOS_ARCH_AMD_GFX940) ||     \
    defined(KOKKOS_ARCH_AMD_GFX942) || defined(KOKKOS_ARCH_AMD_GFX942_APU) || \
    defined(KOKKOS_ARCH_AMD_GFX950)
inline constexpr int wavefront_lanes = 64;
#else
inline constexpr int wavefront_lanes = 32;
#endif
#ifdef KOKKOS_ENABLE_HIP
template <>
inline constexpr int warp_lanes<Kokkos::HIP> = wavefront_lanes;
#endif

// A bit for each lane of a warp.
template <int Lanes>
using LaneMask = std::conditional_t<Lanes <= 32, uint32_t, uint64_t>;

template <int Lanes>
inline constexpr LaneMask<Lanes> all_lanes = largest<uint64_t> >> (64 - Lanes);

// Who shares a word: every thread, or one team. On a host, that must be a team of one thread.
enum class Scope { device, team };

template <class Exec, class Space>
constexpr bool check_access() {
  static_assert(Kokkos::is_execution_space<Exec>::value,
                "Bellows: pass an execution space instance as the first argument");
  static_assert(Kokkos::SpaceAccessibility<Exec, Space>::accessible,
                "Bellows: the execution space cannot access this memory; use an execution space "
                "and a memory space that belong together");
  return true;
}

}  // namespace Bellows::Impl

#endif
