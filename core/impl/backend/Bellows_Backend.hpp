// Chooses the target, and names the single instructions that Kokkos does not offer.
#ifndef BELLOWS_IMPL_BACKEND_HPP
#define BELLOWS_IMPL_BACKEND_HPP

#include <impl/backend/Bellows_TargetPortable.hpp>

// Each of these headers defines `Target`. The tests name one for their emulated GPU.
#if defined(BELLOWS_IMPL_TARGET_HEADER)
#include BELLOWS_IMPL_TARGET_HEADER
#elif defined(__CUDA_ARCH__)
#include <impl/backend/Bellows_TargetCuda.hpp>
#elif defined(__HIP_DEVICE_COMPILE__)
#include <impl/backend/Bellows_TargetHip.hpp>
#elif defined(__SYCL_DEVICE_ONLY__)
#include <impl/backend/Bellows_TargetSycl.hpp>
#else
namespace Bellows::Impl {
using Target = PortableTarget;
}
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define BELLOWS_IMPL_UNROLL _Pragma("unroll")
#define BELLOWS_IMPL_UNROLL_ON_GPU BELLOWS_IMPL_UNROLL
#define BELLOWS_IMPL_NO_UNROLL _Pragma("unroll 1")
#define BELLOWS_IMPL_PRAGMA(TEXT) _Pragma(#TEXT)
#define BELLOWS_IMPL_UNROLL_BY(N) BELLOWS_IMPL_PRAGMA(unroll N)
#elif defined(__CUDACC__) || defined(__SYCL_DEVICE_ONLY__) || !defined(__GNUC__)
#define BELLOWS_IMPL_UNROLL
#define BELLOWS_IMPL_UNROLL_ON_GPU
#define BELLOWS_IMPL_NO_UNROLL
#define BELLOWS_IMPL_UNROLL_BY(N)
#else
#define BELLOWS_IMPL_UNROLL _Pragma("GCC unroll 8")
#define BELLOWS_IMPL_UNROLL_ON_GPU
#define BELLOWS_IMPL_NO_UNROLL
#define BELLOWS_IMPL_UNROLL_BY(N)
#endif

// GCC has to be told what to inline, where the other compilers choose well.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
// For a kernel that calls the user's functor in several places. With its `emit`, even a short
// functor is too long to be inlined there by choice, and a call doubles a cheap item's time.
#define BELLOWS_IMPL_INLINE_CALLEES [[gnu::flatten]]
// For a lambda that captures a writer. Unless it is inlined early, the whole writer stays in
// memory, which doubles the time of an `emit`.
#define BELLOWS_IMPL_INLINED __attribute__((always_inline))
// For a loop around a user's functor. Inlined into the whole launch, the loop would count as rare,
// and get few registers.
#define BELLOWS_IMPL_OWN_FUNCTION __attribute__((noinline))
#else
#define BELLOWS_IMPL_INLINE_CALLEES
#define BELLOWS_IMPL_INLINED
#define BELLOWS_IMPL_OWN_FUNCTION KOKKOS_FORCEINLINE_FUNCTION
#endif

// For a rare path. It is inline on a GPU, where a call adds the callee's registers to the caller's.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define BELLOWS_IMPL_COLD KOKKOS_FUNCTION
#else
#define BELLOWS_IMPL_COLD __attribute__((noinline)) KOKKOS_FUNCTION
#endif

// For a function that aborts, and has many callers. On CUDA it costs them no registers.
#define BELLOWS_IMPL_FATAL __attribute__((noinline)) KOKKOS_FUNCTION

#ifdef __CUDA_ARCH__
#define BELLOWS_IMPL_LIKELY(condition) (condition)
#else
#define BELLOWS_IMPL_LIKELY(condition) __builtin_expect(condition, 1)
#endif

namespace Bellows::Impl {

KOKKOS_INLINE_FUNCTION int popcount(uint32_t x) { return Target::popcount(x); }
KOKKOS_INLINE_FUNCTION int popcount(uint64_t x) { return Target::popcount(x); }

// The position of the lowest set bit of x, which is not zero.
KOKKOS_INLINE_FUNCTION int lowest_bit(uint32_t x) { return Target::lowest_bit(x); }
KOKKOS_INLINE_FUNCTION int lowest_bit(uint64_t x) { return Target::lowest_bit(x); }

// The same for the highest.
KOKKOS_INLINE_FUNCTION int highest_bit(uint32_t x) { return Target::highest_bit(x); }
KOKKOS_INLINE_FUNCTION int highest_bit(uint64_t x) { return Target::highest_bit(x); }

// The upper half of the 128-bit product.
KOKKOS_INLINE_FUNCTION uint64_t multiply_high(uint64_t a, uint64_t b) {
  return Target::multiply_high(a, b);
}

// Starts to bring memory into the L2 cache, where one instruction can do that.
KOKKOS_INLINE_FUNCTION void prefetch_bytes(void const* begin, void const* end) {
  Target::prefetch_bytes(begin, end);
}

// Starts to bring a line into a CPU's cache. GCC drops a call that does only this, unless it is
// inlined first.
KOKKOS_FORCEINLINE_FUNCTION void prefetch_to_update(void const* address) {
  Target::prefetch_to_update(address);
}

// Prints the message and ends the program, in release builds too. Kokkos::abort may return.
KOKKOS_INLINE_FUNCTION void abort_kernel(char const* message) { Target::abort_kernel(message); }

// Lets others run while this thread waits for them.
KOKKOS_INLINE_FUNCTION void pause() { Target::pause(); }

// Where the lanes of a warp run in lockstep, those that took a branch before this point finish it
// before any goes on. A lane may then wait for what another did in that branch.
KOKKOS_INLINE_FUNCTION void reconverge() { Target::reconverge(); }

// Whether `vote` is true here or in a lane that runs in lockstep with this one. As the condition of
// a loop, it keeps the lanes together, so that what one does in a turn is done before the next
// turn.
KOKKOS_INLINE_FUNCTION bool any_in_lockstep(bool vote) { return Target::any_in_lockstep(vote); }

// A number that tends to differ between the warps or host threads that run at the same time.
KOKKOS_INLINE_FUNCTION uint32_t worker_hint() { return Target::worker_hint(); }

// Ranks the callers of a team's functor. On a GPU, each vector lane is one.
struct Caller {
  template <class Member>
  KOKKOS_FUNCTION explicit Caller(Member const& team)
      : rank(static_cast<int>(team.team_rank() * Target::vector_length() + Target::vector_lane())),
        count(static_cast<int>(team.team_size() * Target::vector_length())) {}

  int rank;
  int count;
};

}  // namespace Bellows::Impl

#endif
