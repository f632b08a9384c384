// What kind of machine an execution space is, and the single instructions that Kokkos does not
// offer. Each has a CUDA form and a portable one.
#ifndef BELLOWS_IMPL_BACKEND_HPP
#define BELLOWS_IMPL_BACKEND_HPP

#include <impl/backend/Bellows_Bits.hpp>

#include <atomic>
#include <thread>

#ifdef __CUDA_ARCH__
#define BELLOWS_IMPL_UNROLL _Pragma("unroll")
#define BELLOWS_IMPL_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__) || !defined(__GNUC__)
#define BELLOWS_IMPL_UNROLL
#define BELLOWS_IMPL_NO_UNROLL
#else
#define BELLOWS_IMPL_UNROLL _Pragma("GCC unroll 8")
#define BELLOWS_IMPL_NO_UNROLL
#endif

#ifdef __CUDA_ARCH__
#define BELLOWS_IMPL_LIKELY(condition) (condition)
#else
#define BELLOWS_IMPL_LIKELY(condition) __builtin_expect(condition, 1)
#endif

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

// Host memory that the kernels of Exec can use.
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
template <class Exec>
using PinnedSpace =
    std::conditional_t<is_gpu<Exec>, Kokkos::SharedHostPinnedSpace, Kokkos::HostSpace>;
#else
template <class Exec>
using PinnedSpace = Kokkos::HostSpace;
#endif

// Threads that run in step. Where this is 1, a team of the library's kernels is a single thread.
template <class Exec>
inline constexpr int warp_lanes = 1;
#ifdef KOKKOS_ENABLE_CUDA
template <>
inline constexpr int warp_lanes<Kokkos::Cuda> = 32;
#endif

template <class Exec, class Space>
constexpr bool check_access() {
  static_assert(Kokkos::is_execution_space<Exec>::value,
                "Bellows: pass an execution space instance as the first argument");
  static_assert(Kokkos::SpaceAccessibility<Exec, Space>::accessible,
                "Bellows: the execution space cannot access this memory; use an execution space "
                "and a memory space that belong together");
  return true;
}

KOKKOS_INLINE_FUNCTION int popcount(uint32_t x) {
#ifdef __CUDA_ARCH__
  return __popc(x);
#else
  return __builtin_popcount(x);
#endif
}

// The position of the lowest set bit of x, which is not zero.
KOKKOS_INLINE_FUNCTION int lowest_bit(uint32_t x) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(x)) - 1;
#else
  return __builtin_ctz(x);
#endif
}

// The same for the highest.
KOKKOS_INLINE_FUNCTION int highest_bit(uint32_t x) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(x));
#else
  return 31 - __builtin_clz(x);
#endif
}

// The upper half of the 128-bit product.
KOKKOS_INLINE_FUNCTION uint64_t multiply_high(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<uint64_t>((static_cast<__uint128_t>(a) * b) >> 64);
#endif
}

// Starts to bring memory into the L2 cache, where one instruction can do that.
KOKKOS_INLINE_FUNCTION void prefetch_bytes([[maybe_unused]] void const* begin,
                                           [[maybe_unused]] void const* end) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  uintptr_t const first = (reinterpret_cast<uintptr_t>(begin) + 15) & ~uintptr_t{15};
  uintptr_t const last = reinterpret_cast<uintptr_t>(end) & ~uintptr_t{15};
  if (first >= last) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;"
               :
               : "l"(first), "r"(static_cast<uint32_t>(last - first)));
#endif
}

// Lets others run while this thread waits for them.
KOKKOS_INLINE_FUNCTION void pause() {
#ifdef __CUDA_ARCH__
  __nanosleep(100);
#else
  BELLOWS_IMPL_ON_HOST((std::this_thread::yield();))
#endif
}

// Where the lanes of a warp run in lockstep, those that took a branch before this point finish it
// before any goes on. A lane may then wait for what another did in that branch.
KOKKOS_INLINE_FUNCTION void reconverge() {}

// A number that tends to differ between the warps or host threads that run at the same time.
KOKKOS_INLINE_FUNCTION uint32_t worker_hint() {
#ifdef __CUDA_ARCH__
  return blockIdx.x * 5 + (threadIdx.y * blockDim.x + threadIdx.x) / 32;
#else
  uint32_t hint = 0;
  BELLOWS_IMPL_ON_HOST((static std::atomic<uint32_t> threads{1};
                        thread_local uint32_t const mine = threads++; hint = mine;))
  return hint;
#endif
}

// Ranks the callers of a team's functor. On a GPU, each vector lane is one.
struct Caller {
  template <class Member>
  KOKKOS_FUNCTION explicit Caller(Member const& team)
      : rank(team.team_rank()), count(team.team_size()) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    rank = rank * blockDim.x + threadIdx.x;
    count *= blockDim.x;
#endif
  }

  int rank;
  int count;
};

}  // namespace Bellows::Impl

#endif
