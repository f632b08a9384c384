// The primitives of NVIDIA's GPUs, whose lanes advance independently.
#ifndef BELLOWS_IMPL_TARGET_CUDA_HPP
#define BELLOWS_IMPL_TARGET_CUDA_HPP

#include <impl/backend/Bellows_TargetPortable.hpp>

namespace Bellows::Impl {

struct CudaTarget : PortableTarget {
  // ---- Integers

  template <class W>
  KOKKOS_FUNCTION static int popcount(W x) {
    return sizeof(W) == 4 ? __popc(static_cast<uint32_t>(x)) : __popcll(x);
  }

  template <class W>
  KOKKOS_FUNCTION static int lowest_bit(W x) {
    return (sizeof(W) == 4 ? __ffs(static_cast<int>(x)) : __ffsll(static_cast<long long>(x))) - 1;
  }

  template <class W>
  KOKKOS_FUNCTION static int highest_bit(W x) {
    return sizeof(W) == 4 ? 31 - __clz(static_cast<int>(x))
                          : 63 - __clzll(static_cast<long long>(x));
  }

  KOKKOS_FUNCTION static uint64_t multiply_high(uint64_t a, uint64_t b) { return __umul64hi(a, b); }

  // ---- Threads

  KOKKOS_FUNCTION static void pause() { __nanosleep(100); }

  KOKKOS_FUNCTION static uint32_t worker_hint() {
    return blockIdx.x * 5 + (threadIdx.y * blockDim.x + threadIdx.x) / lanes;
  }

  KOKKOS_FUNCTION static uint32_t vector_lane() { return threadIdx.x; }
  KOKKOS_FUNCTION static uint32_t vector_length() { return blockDim.x; }

  // ---- Warps

  static constexpr int lanes = 32;
  static constexpr bool unrolls_despite_break = true;

  KOKKOS_FUNCTION static int lane() {
    int own;
    asm("mov.u32 %0, %%laneid;" : "=r"(own));
    return own;
  }

  KOKKOS_FUNCTION static void sync_warp() { __syncwarp(); }
  KOKKOS_FUNCTION static uint32_t ballot(uint32_t mask, bool vote) {
    return __ballot_sync(mask, vote);
  }

  KOKKOS_FUNCTION static uint32_t shuffle(uint32_t mask, uint32_t word, int from) {
    return __shfl_sync(mask, word, from);
  }

  static constexpr bool has_inclusive_sum = true;

  // In half the instructions, as the shuffle itself says whether there is an earlier lane.
  KOKKOS_FUNCTION static uint32_t inclusive_sum(uint32_t value) {
#pragma unroll
    for (int step = 1; step < lanes; step *= 2) {
      asm volatile(
          "{ .reg .b32 t; .reg .pred p; shfl.sync.up.b32 t|p, %0, %1, 0, -1;"
          "  @p add.u32 %0, %0, t; }"
          : "+r"(value)
          : "r"(step));
    }
    return value;
  }

  static constexpr bool has_match_two_bits = true;

  // In less than half the instructions, as one predicate serves both a vote and its complement.
  KOKKOS_FUNCTION static uint32_t match_two_bits(uint32_t among, uint32_t value, uint32_t bit) {
    asm volatile(
        "{ .reg .b32 a, b; .reg .pred p, q;"
        "  and.b32 a, %1, %2; setp.ne.u32 p, a, 0; vote.sync.ballot.b32 a, p, -1; @!p not.b32 a, a;"
        "  and.b32 b, %1, %3; setp.ne.u32 q, b, 0; vote.sync.ballot.b32 b, q, -1; @!q not.b32 b, b;"
        "  lop3.b32 %0, %0, a, b, 0x80; }"
        : "+r"(among)
        : "r"(value), "r"(bit), "r"(2 * bit));
    return among;
  }

#if __CUDA_ARCH__ >= 800
  static constexpr bool has_mark = true;

  KOKKOS_FUNCTION static uint32_t mark(uint32_t marked) {
    uint32_t bit;
    asm("shl.b32 %0, 1, %1;" : "=r"(bit) : "r"(marked));  // zero if that is 32 or more
    return __reduce_or_sync(~0U, bit);
  }
#endif

  // ptxas takes the innermost loop around an atomic for a wait, and has its lanes yield in each
  // turn. They then leave it one by one. So a rare f gets a loop of its own, of one turn. The cost
  // is that a lane that enters that loop is left behind by the others.
  template <class F>
  KOKKOS_FORCEINLINE_FUNCTION static void run_in_loop(bool rare, F const& f) {
#pragma unroll 1
    do {
      f();
    } while (rare && with_own_lane(0) == 0);
  }

  KOKKOS_FUNCTION static uint32_t active_lanes() { return with_own_lane(__activemask()); }

  KOKKOS_FUNCTION static uint32_t lanes_with(void const* address) {
    auto const value = reinterpret_cast<unsigned long long>(address);
    return with_own_lane(__match_any_sync(__activemask(), value));
  }

  // The mask has this lane's bit already, but ptxas cannot know that. Where it takes a mask to be
  // the same in all lanes, a shuffle that follows a call in only some of them may hang.
  KOKKOS_FUNCTION static uint32_t with_own_lane(uint32_t mask) {
    uint32_t own;
    asm volatile("mov.u32 %0, %%lanemask_eq;" : "=r"(own));  // not hoisted, to spare a register
    return mask | own;
  }

  // ---- Memory

  static constexpr bool has_narrow_team_atomics = true;
  static constexpr bool lanes_drift = true;

  // A check that can abort costs a large kernel registers at every access, even if it never fails.
#ifndef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  static constexpr bool checks_indices = false;
#endif

  // CUDA 11.8 accepts sm_90, but not this instruction. Clang does not define nvcc's version.
#if __CUDA_ARCH__ >= 900 && (__CUDACC_VER_MAJOR__ >= 12 || CUDART_VERSION >= 12000)
  KOKKOS_FUNCTION static void prefetch_bytes(void const* begin, void const* end) {
    uintptr_t const first = (reinterpret_cast<uintptr_t>(begin) + 15) & ~uintptr_t{15};
    uintptr_t const last = reinterpret_cast<uintptr_t>(end) & ~uintptr_t{15};
    if (first >= last) return;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;"
                 :
                 : "l"(first), "r"(static_cast<uint32_t>(last - first)));
  }
#endif

  template <Scope S>
  KOKKOS_FUNCTION static void order_memory() {
    if constexpr (S == Scope::team) __threadfence_block();
    if constexpr (S == Scope::device) Kokkos::memory_fence();
  }

  template <Scope S, class W>
  KOKKOS_FUNCTION static W load_relaxed(W const* word) {
    return *static_cast<W const volatile*>(word);
  }

  template <class W>
  KOKKOS_FUNCTION static void store_relaxed(W* word, W value) {
    *static_cast<W volatile*>(word) = value;
  }

  template <Scope S>
  KOKKOS_FUNCTION static uint32_t load_acquire(uint32_t const* word) {
    uint32_t value;
    if constexpr (S == Scope::team) {
      asm volatile("ld.acquire.cta.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    } else {
      asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(word) : "memory");
    }
    return value;
  }

  template <Scope S>
  KOKKOS_FUNCTION static void store_release(uint32_t* word, uint32_t value) {
    if constexpr (S == Scope::team) {
      // An exchange, for the reason that `store_guarded` gives.
      asm volatile("atom.release.cta.exch.b32 %0, [%1], %0;" : "+r"(value) : "l"(word) : "memory");
    } else {
      asm volatile("st.release.gpu.u32 [%0], %1;" : : "l"(word), "r"(value) : "memory");
    }
  }

  // The type that CUDA's atomics take for a W. Unlike Kokkos's, they let the compiler see that an
  // address is in shared memory.
  template <class W>
  using Native = std::conditional_t<sizeof(W) == 4, unsigned, unsigned long long>;

  template <Scope S, class W>
  KOKKOS_FUNCTION static void exchange(W* word, W value) {
    atomicExch(reinterpret_cast<Native<W>*>(word), value);
  }

  template <Scope S, class W>
  KOKKOS_FUNCTION static W compare_exchange(W* word, W expected, W desired) {
    return atomicCAS(reinterpret_cast<Native<W>*>(word), expected, desired);
  }

  template <Scope S, class W>
  KOKKOS_FUNCTION static W fetch_add(W* word, W amount) {
    return atomicAdd(reinterpret_cast<Native<W>*>(word), amount);
  }

  KOKKOS_FUNCTION static int64_t increment_ordered(int64_t* word) {
    int64_t held;
    asm volatile("atom.acq_rel.gpu.add.u64 %0, [%1], 1;" : "=l"(held) : "l"(word) : "memory");
    return held;
  }
};

using Target = CudaTarget;

}  // namespace Bellows::Impl

#endif
